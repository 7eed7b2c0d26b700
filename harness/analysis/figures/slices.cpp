#include "analysis/figures/slices.hpp"

#include <map>

#include "analysis/figures/gpu_states.hpp"

namespace gpupath::analysis {
namespace {

using Slices = std::vector<CaseResult>;

Slice slice_of(const CaseResult& result) {
  Slice slice{result.subject.slice, moment_of(result).value(), std::nullopt};
  for (const auto& each : result.placements) {
    if (result.subject.local()) slice.gpu_states.push_back(each.gpu_state.value_or(GpuState{}));
  }
  if (!result.figures) return slice;
  slice.figure = result.figures->median;
  if (result.subject.messages()) slice.flows = figure_of_each_link(result.subject, *result.figures);
  slice.disturbance = result.disturbance;
  return slice;
}

/// The first that went wrong; else the first without a figure; else the middle one by speed.
const CaseResult& standing_for(const Slices& slices) {
  const auto wrong = std::ranges::find_if(slices, went_wrong);
  if (wrong != slices.end()) return *wrong;
  std::vector<const CaseResult*> by_speed;
  for (const auto& each : slices) {
    if (!each.figures) return each;
    by_speed.push_back(&each);
  }
  std::ranges::sort(by_speed, {}, [](auto* each) { return each->figures->median; });
  return *by_speed[by_speed.size() / 2];
}

CaseResult join(Slices slices) {
  std::ranges::sort(slices, {}, [](const CaseResult& each) { return each.subject.slice; });
  const auto& chosen = standing_for(slices);
  auto whole = chosen;
  if (!whole.figures) whole.failed_at = moment_of(chosen);
  if (whole.figures) whole.figures->over_time.clear();
  for (const auto& each : slices) {
    whole.slices.push_back(slice_of(each));
    whole.simulated = whole.simulated || each.simulated;
    whole.once_corrupt = whole.once_corrupt || each.once_corrupt;
    if (whole.figures) whole.figures->over_time.push_back(each.figures->median);
    if (&each == &chosen) continue;
    whole.counts += each.counts;
    for (std::size_t i = 0; i < std::min(whole.flow_counts.size(), each.flow_counts.size()); ++i)
      whole.flow_counts[i] += each.flow_counts[i];
    if (whole.placements.empty()) whole.placements.resize(each.placements.size());
    for (std::size_t i = 0; i < std::min(whole.placements.size(), each.placements.size()); ++i) {
      if (const auto& state = each.placements[i].gpu_state)
        merge(whole.placements[i].gpu_state, *state);
    }
  }
  whole.subject.slice = 0;
  whole.subject.sampling.max_time *= static_cast<double>(slices.size());
  whole.time = slices.front().time;
  return whole;
}

}  // namespace

void join_slices(std::vector<CaseResult>& cases) {
  if (std::ranges::none_of(cases, [](auto& each) { return each.subject.slice > 0; })) return;
  std::map<std::string, std::pair<std::size_t, Slices>> by_case;
  for (auto& each : std::exchange(cases, {})) {
    if (each.subject.slice == 0) {
      cases.push_back(std::move(each));
      continue;
    }
    const auto [entry, is_new] =
        by_case.try_emplace(case_id(as_planned(each.subject)), cases.size(), Slices{});
    if (is_new) cases.emplace_back();
    entry->second.second.push_back(std::move(each));
  }
  for (auto& [id, own] : by_case) cases[own.first] = join(std::move(own.second));
}

}  // namespace gpupath::analysis

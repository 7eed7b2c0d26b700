#include "analysis/summary.hpp"

#include <algorithm>
#include <unordered_map>

#include "analysis/contention.hpp"
#include "analysis/gpu_states.hpp"
#include "analysis/warnings.hpp"

namespace gpupath::analysis {
namespace {

using Repeats = std::vector<const Measurement*>;

void add_placements(std::vector<Placement>& known, const std::vector<Placement>& more) {
  if (known.empty()) {
    known = more;
    return;
  }
  for (std::size_t role = 0; role < std::min(known.size(), more.size()); ++role) {
    if (const auto& state = more[role].gpu_state) merge(known[role].gpu_state, *state);
  }
}

CaseResult combine(const Repeats& repeats) {
  CaseResult result{repeats.front()->subject};
  std::vector<const Timing*> timings;
  std::vector<LoadResult> loads;
  for (const auto* each : repeats) {
    if (each->timing) timings.push_back(&*each->timing);
    add_placements(result.placements, each->placements);
    if (each->load) loads.push_back(*each->load);
    result.simulated = result.simulated || is_simulated(*each);
  }
  for (const auto& load : loads) {
    const double before = result.load ? result.load->per_second : 0;
    result.load = {load.workers, before + load.per_second / static_cast<double>(loads.size())};
  }
  const auto failed = std::ranges::find(repeats, Status::failed, &Measurement::status);
  if (failed != repeats.end() || timings.empty()) {
    const auto* decisive = failed != repeats.end() ? *failed : repeats.front();
    result.status = decisive->status;
    result.reason = decisive->reason;
  } else {
    result.figures = figures_of(result.subject, timings);
  }
  return result;
}

}  // namespace

Summary summarize(const Run& run) {
  std::vector<Repeats> cases;
  std::unordered_map<std::string, std::size_t> positions;
  for (const auto& measurement : run.measurements) {
    const auto [position, is_new] =
        positions.try_emplace(case_id(measurement.subject), cases.size());
    if (is_new) cases.emplace_back();
    cases[position->second].push_back(&measurement);
  }
  Summary summary{run.info, {}, warnings_about(run)};
  for (const auto& repeats : cases) summary.cases.push_back(combine(repeats));
  add_alone_figures(summary.cases);
  for (auto& warning : gpu_warnings(summary.cases)) summary.warnings.push_back(std::move(warning));
  return summary;
}

}  // namespace gpupath::analysis

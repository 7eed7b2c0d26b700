#include "analysis/figures/summary.hpp"

#include <cmath>
#include <deque>
#include <future>

#include "analysis/figures/contention.hpp"
#include "analysis/figures/gpu_states.hpp"
#include "analysis/figures/slices.hpp"
#include "analysis/figures/warnings.hpp"
#include "analysis/policy.hpp"

namespace gpupath::analysis {
namespace {

/// The summary of one part of a run.
struct PartSummary {
  PartSummary(const RunInfo& info, const Run::Part& part, const PairPrinter& printer)
      : warnings(info), matrices(info.cluster) {
    Ceilings ceilings(info.cluster);
    CaseResult result;
    damage = part([&](std::span<const Measurement> repeats) {
      warnings.add(repeats);
      result = combine(repeats, ceilings, std::move(result));
      add_link_errors(link_errors, result);
      for (const auto& hop :
           result.ceiling ? std::span(result.ceiling->exceeded) : std::span<HopName>()) {
        auto& best = exceeded[{hop.kind, hop.host, hop.device}];
        best = std::max(best, result.figures->median);
      }
      if (result.once_corrupt && result.figures) once_corrupt.push_back(result.subject);
      for (std::size_t role = 0; role < result.placements.size(); ++role) {
        for (const auto& name : result.placements[role].other_programs)
          add_once(other_programs[result.subject.participants[role].host], name);
      }
      const bool is_planned = !is_retest(result.subject);
      if (!is_planned || !matrices.add(result) || !result.figures) {
        (is_planned ? cases : retests).push_back(std::move(result));
        return;
      }
      if (printer.render) printer.render(result, text);
      if (keeps_pairs(info)) pairs.push_back(std::move(result));
    });
  }

  Warnings warnings;
  MatrixBuilder matrices;
  std::vector<CaseResult> cases;
  std::vector<CaseResult> pairs;
  std::vector<CaseResult> retests;
  std::map<std::string, Words> other_programs;
  ErrorsByLink link_errors;
  ExceededHops exceeded;
  std::vector<Case> once_corrupt;
  std::string text;
  Words damage;
};

/// Gives each case that was retested the figures of its middle attempt; of two, the better.
void settle_retested_cases(Summary& summary) {
  std::map<std::string, std::vector<const CaseResult*>> attempts;
  for (const auto& each : summary.retests) {
    if (!each.figures || each.subject.retest == Retest::control ||
        pattern_of(each.subject) == Pattern::all_pairs)
      continue;
    attempts[case_id(as_planned(each.subject))].push_back(&each);
  }
  if (attempts.empty()) return;
  std::vector<CaseResult> firsts;
  for (auto& each : summary.cases) {
    const auto found = attempts.find(case_id(as_planned(each.subject)));
    if (found == attempts.end() || !each.figures) continue;
    auto& all = found->second;
    all.push_back(&firsts.emplace_back(each));
    std::ranges::sort(all, {}, [](const CaseResult* attempt) {
      return advantage(attempt->subject.metric, attempt->figures->median, 1);
    });
    each = *all[all.size() / 2];
    each.subject = firsts.back().subject;
    each.time = firsts.back().time;
    each.was_retested = true;
  }
  summary.retests.insert(summary.retests.begin(), firsts.begin(), firsts.end());
}

void mark_peaks(std::vector<CaseResult>& cases) {
  std::map<std::string, CaseResult*> peaks;
  for (auto& each : cases) {
    if (!each.ceiling || !each.ceiling->verdict || is_under_load(each.subject)) continue;
    auto& peak = peaks[series_id(each.subject)];
    if (peak == nullptr || share_of_ceiling(each) > share_of_ceiling(*peak)) peak = &each;
  }
  for (const auto& entry : peaks) entry.second->is_peak = true;
  // A larger size may do better, and be too short to be rated.
  for (const auto& each : cases) {
    const auto peak = each.ceiling && each.figures && !each.ceiling->verdict
                          ? peaks.find(series_id(each.subject))
                          : peaks.end();
    if (peak != peaks.end() && each.subject.size > peak->second->subject.size &&
        share_of_ceiling(each) > share_of_ceiling(*peak->second))
      peak->second->is_peak = false;
  }
}

}  // namespace

bool Summary::refutes(HopKind kind, const std::string& host, const std::string& device,
                      double claim) const {
  const auto found = exceeded.find({kind, host, device});
  return found != exceeded.end() && found->second * 1e9 > policy::above_ceiling * claim;
}

std::size_t count_measured(const Summary& summary) {
  auto count = std::ranges::count_if(summary.cases, [](auto& each) { return !!each.figures; });
  for (const auto& matrix : summary.matrices)
    count +=
        std::ranges::count_if(matrix.cells, [](auto& cell) { return !std::isnan(cell.planned); });
  return static_cast<std::size_t>(count);
}

Summary summarize(const Run& run, const PairPrinter& pairs) {
  Summary summary{run.info};
  Warnings warnings(run.info);
  MatrixBuilder matrices(run.info.cluster);
  const auto parts = run.parts();
  const std::size_t at_once = std::min(8U, std::thread::hardware_concurrency()) + 1;
  std::deque<std::future<PartSummary>> coming;
  for (std::size_t started = 0; started < parts.size() || !coming.empty(); coming.pop_front()) {
    while (started < parts.size() && coming.size() < at_once) {
      coming.push_back(std::async(std::launch::async, [&, index = started++] {
        return PartSummary(run.info, parts[index], pairs);
      }));
    }
    auto part_summary = coming.front().get();
    warnings.merge(part_summary.warnings);
    matrices.merge(part_summary.matrices);
    merge(summary.link_errors, part_summary.link_errors);
    for (const auto& [hop, best] : part_summary.exceeded)
      summary.exceeded[hop] = std::max(summary.exceeded[hop], best);
    append(summary.once_corrupt, part_summary.once_corrupt);
    std::ranges::move(part_summary.cases, std::back_inserter(summary.cases));
    std::ranges::move(part_summary.pairs, std::back_inserter(summary.pairs));
    std::ranges::move(part_summary.retests, std::back_inserter(summary.retests));
    for (const auto& [host, names] : part_summary.other_programs) {
      for (const auto& name : names) add_once(summary.other_programs[host], name);
    }
    std::ranges::move(part_summary.damage, std::back_inserter(summary.warnings));
    if (pairs.print) pairs.print(part_summary.text);
  }
  summary.lost_lines = summary.warnings.size();

  if (summary.warnings.size() > most_named_lines) {
    summary.warnings[most_named_lines - 1] =
        counted(summary.warnings.size() - most_named_lines + 1, "more line") + " are left out";
    summary.warnings.resize(most_named_lines);
  }
  summary.directory = run.directory;
  summary.stored = warnings.stored();
  summary.complete = warnings.complete();
  summary.matrices = matrices.take(summary.retests);
  join_slices(summary.cases);
  settle_retested_cases(summary);
  mark_peaks(summary.cases);
  add_alone_figures(summary.cases);
  for (const auto& more : {warnings.all(), gpu_warnings(summary.cases)})
    summary.warnings.insert(summary.warnings.end(), more.begin(), more.end());
  return summary;
}

}  // namespace gpupath::analysis

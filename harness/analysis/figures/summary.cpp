#include "analysis/figures/summary.hpp"

#include <deque>
#include <future>

#include "analysis/figures/contention.hpp"
#include "analysis/figures/gpu_states.hpp"
#include "analysis/figures/warnings.hpp"

namespace gpupath::analysis {
namespace {

/// The summary of one part of a run.
struct PartSummary {
  PartSummary(const RunInfo& info, const Run::Part& part, const PairPrinter& printer)
      : warnings(info), matrices(info.cluster) {
    Ceilings ceilings(info.cluster);
    damage = part([&](std::span<const Measurement> repeats) {
      warnings.add(repeats);
      auto result = combine(repeats, ceilings);
      add_link_errors(link_errors, result);
      if (result.once_corrupt && result.figures) once_corrupt.push_back(result.subject);
      const bool in_matrix = matrices.add(result);
      if (!in_matrix || !result.figures || is_retest(result.subject)) {
        cases.push_back(std::move(result));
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
  ErrorsByLink link_errors;
  std::vector<Case> once_corrupt;
  std::string text;
  Words damage;
};

}  // namespace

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
    append(summary.once_corrupt, part_summary.once_corrupt);
    std::ranges::move(part_summary.cases, std::back_inserter(summary.cases));
    std::ranges::move(part_summary.pairs, std::back_inserter(summary.pairs));
    std::ranges::move(part_summary.damage, std::back_inserter(summary.warnings));
    if (pairs.print) pairs.print(part_summary.text);
  }
  constexpr std::size_t most_damage = 20;
  if (summary.warnings.size() > most_damage) {
    summary.warnings[most_damage - 1] =
        counted(summary.warnings.size() - most_damage + 1, "more line") + " are left out";
    summary.warnings.resize(most_damage);
  }
  summary.directory = run.directory;
  summary.stored = warnings.stored();
  summary.complete = warnings.complete();
  summary.matrices = matrices.take();
  add_alone_figures(summary.cases);
  for (const auto& more : {warnings.all(), gpu_warnings(summary.cases)})
    summary.warnings.insert(summary.warnings.end(), more.begin(), more.end());
  return summary;
}

}  // namespace gpupath::analysis

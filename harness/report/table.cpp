#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "report/formats.hpp"
#include "report/sections.hpp"
#include "report/skips.hpp"

namespace gpupath::report {
namespace {

using analysis::CaseResult;

void print_heading(std::ostream& out, const RunInfo& info) {
  Words parts{info.name};
  if (!info.label.empty()) parts.push_back(info.label);
  parts.push_back(info.started);
  if (const auto mpi = lookup(info.versions, "mpi")) parts.push_back(*mpi);
  if (const auto ucx = lookup(info.versions, "ucx")) parts.push_back("UCX " + *ucx);
  out << printable(join(parts, " | ")) << '\n';
}

void print_legend(std::ostream& out, const std::vector<CaseResult>& cases) {
  const auto any = [&](auto test) {
    return std::ranges::any_of(cases, [&](const CaseResult& each) {
      return each.figures && test(each.subject, *each.figures);
    });
  };
  const bool within = any([](auto&, auto& figures) { return figures.launches == 1; });
  const bool across = any([](auto&, auto& figures) { return figures.launches > 1; });
  if ((!within && !across) || any([](auto& subject, auto&) { return is_imported(subject); }))
    return;
  out << "Figures are medians. "
      << (!across  ? "Intervals cover one launch; launches differ more (--set repeats=5).\n"
          : within ? "Intervals cover the variation between launches, where several finished.\n"
                   : "Intervals cover the variation between launches.\n");
  if (std::ranges::any_of(cases, [](auto& each) {
        return each.figures && each.subject.metric == Metric::bandwidth && !each.ceiling;
      })) {
    out << "A bandwidth has no ceiling where no hop's rate is known, as in host memory.\n";
  }
  if (any([](auto&, auto& figures) { return figures.stopped_by == StopReason::max_time; })) {
    out << "* Sampling stopped at max_time, short of the precision asked for.\n";
  }
  if (any([](auto& subject, auto& figures) {
        return subject.local && figures.spread.stalls > 0;
      })) {
    out << fmt::format("A stall takes over {} times the median of its flow.\n",
                       analysis::stall_factor);
  }
}

}  // namespace

Words print_table(std::ostream& out, const Run& run) {
  const auto summary = analysis::summarize(run);
  print_heading(out, summary.info);
  for (const auto print :
       {print_case_rows, print_matrices, print_all_pairs, print_contests, print_over_time,
        print_counters, print_contention, print_gpu_states, print_top_findings})
    print(out, summary);
  std::map<Status, std::vector<SkippedCase>> without_figures;
  for (const auto& result : summary.cases) {
    if (!result.figures) without_figures[result.status].push_back({result.subject, result.reason});
  }
  out << '\n';
  print_legend(out, summary.cases);
  for (const auto& warning : summary.warnings) out << "Warning: " << printable(warning) << '\n';
  out << describe_by_reason("Skipped", without_figures[Status::skipped])
      << describe_by_reason("FAILED", without_figures[Status::failed]);
  return {};
}

}  // namespace gpupath::report

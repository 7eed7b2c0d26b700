#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "report/formats/formats.hpp"
#include "report/sections/acceptance.hpp"
#include "report/sections/findings.hpp"
#include "report/sections/hardware.hpp"
#include "report/sections/sections.hpp"
#include "report/sections/skips.hpp"

namespace gpupath::report {
namespace {

using analysis::CaseResult;

void add_legend(Document& out, const std::vector<CaseResult>& cases) {
  const auto any = [&](auto test) {
    return std::ranges::any_of(cases, [&](const CaseResult& each) {
      return each.figures && test(each.subject, *each.figures);
    });
  };
  const bool within = any([](auto&, auto& figures) { return figures.launches == 1; });
  const bool across = any([](auto&, auto& figures) { return figures.launches > 1; });
  if ((!within && !across) || any([](auto& subject, auto&) { return is_imported(subject); }))
    return;
  out.add(Paragraph{std::string("Figures are medians. ") +
                    (!across ? "Intervals cover one launch; launches differ more (--set repeats=5)."
                     : within
                         ? "Intervals cover the variation between launches, where several finished."
                         : "Intervals cover the variation between launches.")});
  if (std::ranges::any_of(cases, [](auto& each) {
        return each.figures && each.subject.metric == Metric::bandwidth && !each.ceiling;
      })) {
    out.add(
        Paragraph{"A bandwidth has no ceiling where no hop's rate is known, as in host memory."});
  }
  if (any([](auto&, auto& figures) { return figures.stopped_by == StopReason::max_time; })) {
    out.add(Paragraph{"* Sampling stopped at max_time, short of the precision asked for."});
  }
  if (any([](auto& subject, auto& figures) {
        return subject.local() && figures.spread.stalls > 0;
      })) {
    out.add(Paragraph{fmt::format("A stall takes over {} times the median of its flow.",
                                  analysis::stall_factor)});
  }
}

}  // namespace

std::string title_of(const RunInfo& info) {
  Words parts{info.name};
  if (!info.label.empty()) parts.push_back(info.label);
  parts.push_back(info.started);
  if (const auto mpi = lookup(info.versions, "mpi")) parts.push_back(*mpi);
  if (const auto ucx = lookup(info.versions, "ucx")) parts.push_back("UCX " + *ucx);
  return join(parts, " | ");
}

void add_measurements(Document& out, const analysis::Summary& summary) {
  // Pasted text shows only some of a machine.
  if (!summary.info.config.empty())
    add_by_host(out, "Hardware of", summary.info.cluster, describe_hardware);
  for (const auto add : {add_case_rows, add_matrices, add_all_pairs, add_transport_comparisons,
                         add_over_time, add_counters, add_contention, add_gpu_states})
    add(out, summary);
}

void add_remarks(Document& out, const analysis::Summary& summary) {
  std::map<Status, std::vector<SkippedCase>> without_figures;
  for (const auto& result : summary.cases) {
    if (!result.figures) without_figures[result.status].push_back({result.subject, result.reason});
  }
  out.add(Heading{});
  add_legend(out, summary.cases);
  for (const auto& warning : summary.warnings)
    out.add(Paragraph{"Warning: " + warning, Tone::warning});
  for (const auto& line : describe_by_reason("Skipped", without_figures[Status::skipped]))
    out.add(Paragraph{line});
  for (const auto& line : describe_by_reason("FAILED", without_figures[Status::failed]))
    out.add(Paragraph{line, Tone::bad});
}

Words print_table(std::ostream& out, const Run& run, Style style) {
  const auto summary = analysis::summarize(run);
  Document document;
  document.add(Title{title_of(summary.info)});
  add_measurements(document, summary);
  add_findings(document, doctor::diagnose(summary), 3);
  add_remarks(document, summary);
  add_acceptance(document, analysis::judge_expectations(run), 10);
  write_text(out, document, style);
  return {};
}

}  // namespace gpupath::report

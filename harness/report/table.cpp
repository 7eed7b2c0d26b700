#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "report/columns.hpp"
#include "report/formats.hpp"
#include "report/skips.hpp"
#include "report/text_table.hpp"

namespace gpupath::report {
namespace {

using analysis::CaseResult;
using Align = TextTable::Align;

std::string rounded(double figure) {
  return format_significant(figure, 3);
}

std::string section_title(const CaseResult& result) {
  const auto& subject = result.subject;
  const auto& ends = subject.participants;
  const bool between = subject.pair && subject.pair->scope == Scope::inter_node;
  auto title = between ? fmt::format("{} from {} to {}", subject.benchmark, ends.front().host,
                                     ends.back().host)
                       : fmt::format("{} on {}", subject.benchmark, ends.front().host);
  if (result.simulated) title += fmt::format("  [{}]", simulated_label);
  return printable(title);
}

std::string gpu_cell(const Case& subject) {
  const auto gpus = gpus_of(subject);
  if (!subject.pair || gpus.empty()) return format_ranges(gpus);
  Words ends;
  for (const auto& each : subject.participants)
    ends.push_back(each.gpu ? std::to_string(*each.gpu) : "host");
  return join(ends, "->");
}

std::vector<TextTable::Cell> row_of(const Case& subject, const analysis::Figures& figures) {
  std::vector<TextTable::Cell> row;
  if (const auto& pair = subject.pair) {
    row = {{"memory", name_of(pair->memory)}, {"transport", pair->transport.name}};
  }
  for (const auto& [axis, value] : subject.parameters) {
    if (axis != "window") row.push_back({axis, value});
  }
  const auto& interval = figures.interval;
  const auto range =
      interval ? rounded(interval->low) + " to " + rounded(interval->high) : "unknown";
  constexpr unsigned usual_window = 64;
  const bool show_window =
      figures.window && (figures.window != usual_window || subject.parameters.contains("window"));
  Words flows;
  for (const auto flow : flow_figures(figures)) flows.push_back(rounded(flow));
  row.insert(
      row.end(),
      {{"GPUs", gpu_cell(subject)},
       {"size", format_bytes(subject.size), Align::right},
       {"window", show_window ? std::to_string(*figures.window) : "", Align::right},
       {subject.metric == Metric::latency ? "us" : "GB/s", rounded(figures.median), Align::right},
       {"95% interval", range + (figures.stopped_by == StopReason::max_time ? "*" : " "),
        Align::right},
       {"mean", rounded(figures.mean), Align::right},
       {"slow 1%", rounded(figures.p99), Align::right},
       {"GB/s of each GPU", flows.size() > 1 ? join(flows, " ") : ""}});
  return row;
}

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
  if (!within && !across) return;
  out << "Figures are medians. "
      << (!across  ? "Intervals cover one launch; launches differ more (--set repeats=5).\n"
          : within ? "Intervals cover the variation between launches, where several finished.\n"
                   : "Intervals cover the variation between launches.\n");
  if (any([](auto&, auto& figures) { return figures.stopped_by == StopReason::max_time; })) {
    out << "* Sampling stopped at max_time, short of the precision asked for.\n";
  }
  if (any([](auto& subject, auto&) { return subject.pair.has_value(); })) {
    out << "The transport is what was asked of UCX; the path that it took is not observed.\n";
  }
}

}  // namespace

void print_table(std::ostream& out, const analysis::Summary& summary) {
  print_heading(out, summary.info);
  Words titles;
  std::map<std::string, TextTable> tables;
  std::map<Status, std::vector<SkippedCase>> without_figures;
  for (const auto& result : summary.cases) {
    if (!result.figures) {
      without_figures[result.status].push_back({result.subject, result.reason});
      continue;
    }
    const auto title = section_title(result);
    if (!tables.contains(title)) titles.push_back(title);
    tables[title].add_row(row_of(result.subject, *result.figures));
  }
  for (const auto& title : titles) out << '\n' << title << '\n' << tables[title].render();
  out << '\n';
  print_legend(out, summary.cases);
  for (const auto& warning : summary.warnings) out << "Warning: " << printable(warning) << '\n';
  out << describe_by_reason("Skipped", without_figures[Status::skipped])
      << describe_by_reason("FAILED", without_figures[Status::failed]);
}

}  // namespace gpupath::report

#include "report/formats/osu.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "benchmarks/registry.hpp"
#include "report/formats/formats.hpp"
#include "report/sections/sections.hpp"

namespace gpupath::report {
namespace {

std::string figure_cell(Metric metric, double figure) {
  return fmt::format("{:>20.2f}", figure * info_of(metric).osu_scale);
}

std::string size_cell(Bytes size) {
  return fmt::format("{:<10}", size.count);
}

std::string title(const Case& subject) {
  const auto gpus = gpus_of(subject);
  const auto* const spec = benchmarks::find(subject.benchmark);
  const auto kind = spec != nullptr && !spec->exchange.osu_title.empty() ? spec->exchange.osu_title
                    : subject.metric == Metric::latency                  ? "Latency"
                                                                         : "Bandwidth";
  const auto name = subject.messages()
                        ? fmt::format("OSU MPI{} {} Test", gpus.empty() ? "" : "-CUDA", kind)
                        : fmt::format("{} Test", kind);
  return fmt::format("{} (gpupath {})", name, describe_series(subject));
}

}  // namespace

std::string osu_header(const Case& subject, bool simulated, const OsuColumns& columns) {
  const auto& metric = info_of(subject.metric);
  auto text = fmt::format("\n# {}{}{}\n# Datatype: MPI_CHAR.\n{:<10}{:>20}",
                          printable(title(subject)), simulated ? " " : "",
                          simulated ? simulated_label : "", "# Size", metric.osu_heading);
  if (columns.validation) text += fmt::format("{:>20}", "Validation");
  for (const auto percentile : columns.percentiles) {
    text += fmt::format("{:>20}", fmt::format("P{} Tail {}", percentile, metric.osu_tail_heading));
  }
  if (columns.path) text += fmt::format("{:>20}", "Path");
  return text + "\n";
}

std::string osu_row(const Measurement& measurement, const OsuColumns& columns) {
  const auto& subject = measurement.subject;
  const auto& timing = measurement.timing.value();
  const auto figure = [&](Seconds time) {
    return figure_from(subject.metric, timing.bytes_per_operation, time);
  };
  auto text = size_cell(subject.size) +
              figure_cell(subject.metric, figure(timing.total / timing.operations));
  // A size whose data is wrong has no timing, and so no row.
  if (columns.validation) text += fmt::format("{:>20}", "Pass");
  const auto weakest = std::ranges::min_element(
      measurement.paths, {}, [](const ObservedPath& path) { return precedence(path.overall()); });
  const auto end = columns.path && weakest != measurement.paths.end()
                       ? fmt::format("{:>20}\n", name_of(weakest->overall()))
                       : "\n";
  if (columns.percentiles.empty()) return text + end;

  // OSU ranks the figures upwards, so its P99 of a bandwidth is the fast end.
  std::vector<double> figures(timing.samples.size());
  std::ranges::transform(timing.samples, figures.begin(), figure);
  std::ranges::sort(figures);
  for (const auto percentile : columns.percentiles) {
    const auto rank = std::max<std::size_t>(1, figures.size() * percentile / 100);
    text += figure_cell(subject.metric, figures.at(rank - 1));
  }
  return text + end;
}

Words print_osu(std::ostream& out, const Run& run, Style /*style*/) {
  const auto render = [&](Results curve) {
    if (std::ranges::all_of(curve, [](auto* each) { return each->status == Status::skipped; }))
      return std::string();
    std::ranges::sort(curve, {}, [](auto* each) { return each->subject.size; });
    auto text = osu_header(curve.front()->subject,
                           std::ranges::any_of(curve, &analysis::CaseResult::simulated), {});
    for (const auto* each : curve) {
      const auto& subject = each->subject;
      text += each->figures ? size_cell(subject.size) +
                                  figure_cell(subject.metric, each->figures->median) + "\n"
                            : fmt::format("# {} {}: {}\n", subject.size.count,
                                          name_of(each->status), printable(each->reason.text));
    }
    return text;
  };
  const auto summary = analysis::summarize(
      run, {[&](const auto& pair, std::string& text) { text += render({&pair}); },
            [&](std::string_view text) { out << text; }});
  for (const auto& curve : group_by(summary, [](auto& each) { return series_id(each.subject); }))
    out << render(curve);
  return summary.warnings;
}

}  // namespace gpupath::report

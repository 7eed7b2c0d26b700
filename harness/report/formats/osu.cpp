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

bool is_mbw_mr(const Case& subject) {
  return pattern_of(subject) == Pattern::multi_pair && subject.sampling.fixed;
}

/// OSU gives a collective's time, and for allgather and alltoall the size of one share.
Metric osu_metric(const Case& subject) {
  return subject.collective() ? Metric::latency : subject.metric;
}

std::string size_cell(const Case& subject) {
  const auto* const collective = subject.collective();
  const bool by_share = collective != nullptr && collective->ranks > 0 &&
                        benchmarks::collective_of(subject).output == Collective::Part::shares;
  return moves_data(subject)
             ? fmt::format("{:<10}", subject.size.count / (by_share ? collective->ranks : 1))
             : "";
}

std::string title(const Case& subject) {
  const auto* const spec = benchmarks::find(subject.benchmark);
  std::string kind = subject.metric == Metric::latency ? "Latency" : "Bandwidth";
  if (spec != nullptr && !spec->exchange.osu_title.empty()) kind = spec->exchange.osu_title;
  if (subject.collective()) kind = benchmarks::collective_of(subject).osu_title + " Latency";
  if (is_mbw_mr(subject)) kind = "Multiple Bandwidth / Message Rate";
  const auto tool = subject.local() ? ""
                                    : fmt::format("OSU {}{} ", uses_nccl(subject) ? "NCCL" : "MPI",
                                                  gpus_of(subject).empty() ? "" : "-CUDA");
  return fmt::format("{}{} Test (gpupath {})", tool, kind, describe_series(subject));
}

}  // namespace

std::string osu_header(const Case& subject, bool simulated, const OsuColumns& columns) {
  const auto& metric = info_of(osu_metric(subject));
  auto text = fmt::format("\n# {}{}{}\n", printable(title(subject)), simulated ? " " : "",
                          simulated ? simulated_label : "");
  if (is_mbw_mr(subject))
    text += fmt::format("# [ pairs: {} ] [ window size: {} ]\n", subject.messages()->links.size(),
                        window_of(subject).messages);
  text += moves_data(subject)
              ? fmt::format("# Datatype: {}.\n{:<10}{:>20}", columns.datatype, "# Size",
                            is_mbw_mr(subject) ? "MB/s" : metric.osu_heading)
              : fmt::format("# {}", metric.osu_heading);
  if (is_mbw_mr(subject) && columns.message_rate) text += fmt::format("{:>20}", "Messages/s");
  if (subject.collective() && columns.full)
    text += fmt::format("{:>20}{:>20}{:>12}", "Min Latency(us)", "Max Latency(us)", "Iterations");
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
    return figure_from(osu_metric(subject), timing.bytes_per_operation, time);
  };
  const double mean = figure(timing.total / timing.operations);
  auto text = moves_data(subject) ? size_cell(subject) + figure_cell(osu_metric(subject), mean)
                                  : fmt::format("{:>17.2f}", mean);
  if (is_mbw_mr(subject) && columns.message_rate)
    text += fmt::format("{:>20.2f}", mean * 1e9 / static_cast<double>(subject.size.count));
  if (subject.collective() && columns.full) {
    const auto [least, most] = std::ranges::minmax(timing.samples);
    text += fmt::format("{:>20.2f}{:>20.2f}{:>12}", figure(least), figure(most), timing.operations);
  }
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
      text += each->figures
                  ? size_cell(subject) +
                        figure_cell(osu_metric(subject),
                                    subject.collective()
                                        ? microseconds(time_of(subject, each->figures->median))
                                        : each->figures->median) +
                        "\n"
                  : fmt::format("# {} {}: {}\n", subject.size.count, name_of(each->status),
                                printable(each->reason.text));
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

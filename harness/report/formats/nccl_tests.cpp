#include "report/formats/nccl_tests.hpp"

#include <fmt/format.h>

#include "benchmarks/registry.hpp"
#include "model/shares.hpp"
#include "report/formats/formats.hpp"

namespace gpupath::report {
namespace {

/// With as many decimals as fit.
std::string fitted(double value, std::size_t width) {
  for (const int decimals : {2, 1, 0}) {
    if (auto text = fmt::format("{:{}.{}f}", value, width, decimals); text.size() == width)
      return text;
  }
  return fmt::format("{:{}.{}e}", value, width, width >= 7 ? 1 : 0);
}

Seconds combined_time(const Timing& timing, NcclTestsRun::Average average) {
  switch (average) {
    case NcclTestsRun::Average::first: return timing.samples.front();
    case NcclTestsRun::Average::least: return std::ranges::min(timing.samples);
    case NcclTestsRun::Average::most: return std::ranges::max(timing.samples);
    case NcclTestsRun::Average::mean: break;
  }
  return timing.total / timing.operations;
}

}  // namespace

std::string NcclTestsTable::header(const Measurement& first) const {
  const bool by_factor = run_.factor > 1;
  auto text = fmt::format(
      "# gpupath as {0}, with {1}{2}\n# Collective test starting: {0}\n"
      "# nThread 1 nGpus {3} minBytes {4} maxBytes {5} step: {6}({7}) warmup iters: {8} iters: {9} "
      "agg iters: 1 validation: {10:d} graph: 0\n#\n# Using devices\n",
      program_, first.placements.front().library_version,
      is_simulated(first) ? fmt::format(". {}", simulated_label) : "", run_.gpus,
      run_.smallest.count, run_.largest.count, by_factor ? run_.factor : run_.step.count,
      by_factor ? "factor" : "bytes", run_.counts.warmup, run_.counts.operations, run_.shows_check);
  for (std::size_t rank = 0; rank < first.placements.size(); ++rank) {
    const auto& placement = first.placements[rank];
    const auto bus_id = placement.gpu_bus_id.value_or("");
    text += fmt::format("#  Rank {:2} Group  0 Pid {:6} on {:>10} device {:2} [{}] {}\n", rank,
                        placement.process_id, printable(placement.hostname),
                        first.subject.participants[rank].gpu.value_or(0),
                        bus_id.substr(0, bus_id.rfind('.')),
                        printable(placement.gpu_name.value_or("")));
  }
  const auto twice = [](auto... words) {
    return fmt::format("  {0:>7}  {1:>6}  {2:>6}  {3:>6}  {0:>7}  {1:>6}  {2:>6}  {3:>6} \n",
                       words...);
  };
  const auto start = [](auto... words) {
    return fmt::format("# {:>10}  {:>12}  {:>8}  {:>6}  {:>6}", words...);
  };
  return text + "#\n" + start("", "", "", "", "") +
         "           out-of-place                       in-place          \n" +
         start("size", "count", "type", "redop", "root") +
         twice("time", "algbw", "busbw", "#wrong") + start("(B)", "(elements)", "", "", "") +
         twice("(us)", "(GB/s)", "(GB/s)", "");
}

std::string NcclTestsTable::add(const Measurement& measurement) {
  const auto& subject = measurement.subject;
  const auto& collective = benchmarks::collective_of(subject);
  const bool in_place = runs_in_place(subject);
  std::string text;
  if (program_.empty()) {
    program_ = collective.nccl_tests_name + "_perf";
    text = header(measurement);
  }
  if (!in_place) {
    text += fmt::format(
        "{:12}  {:12}  {:>8}  {:>6}  {:6}", subject.size.count,
        (collective.has_shares() ? share_of(subject, 0) : whole_of(subject)).count,
        name_of(data_type_of(subject)),
        collective.reduces ? name_of(choice<Operation>(subject.parameters, "operation")) : "none",
        collective.has_root() ? static_cast<int>(root_of(subject)) : -1);
  }
  const auto* const end = in_place ? "\n" : "";
  if (!measurement.timing) {
    // A transfer that went wrong has no speed.
    ++wrong_;
    return text + fmt::format("  {0:>7}  {0:>6}  {0:>6}  {1:6}{2}", "0.00", 1, end);
  }
  const auto time = combined_time(*measurement.timing, run_.average);
  const double rate = (subject.size / time).gb_per_second();
  const double bus_rate = rate * subject.collective()->bus_factor;
  total_ += bus_rate;
  ++count_;
  const bool checked = run_.shows_check && !(in_place && collective.call == Call::alltoall);
  return text + fmt::format("  {}  {}  {}  {:>6}{}", fitted(microseconds(time), 7), fitted(rate, 6),
                            fitted(bus_rate, 6), checked ? "0" : "N/A", end);
}

std::string NcclTestsTable::footer() const {
  return fmt::format(
      "# Out of bounds values : {} {}\n# Avg bus bandwidth    : {:g} \n#\n# Collective test "
      "concluded: {}\n",
      wrong_, wrong_ > 0 ? "FAILED" : "OK",
      total_ / static_cast<double>(std::max<std::size_t>(1, count_)), program_);
}

}  // namespace gpupath::report

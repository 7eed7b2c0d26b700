#include "analysis/summary.hpp"

#include <algorithm>
#include <unordered_map>

#include "analysis/warnings.hpp"

namespace gpupath::analysis {
namespace {

using Repeats = std::vector<const Measurement*>;

/// Launches may choose different windows, so times are compared for one message each.
double messages_per_operation(const Timing& timing, Bytes size) {
  return static_cast<double>(timing.bytes_per_operation.count) / static_cast<double>(size.count);
}

void add_tail(Figures& figures, const Case& subject, const std::vector<const Timing*>& timings) {
  // Operations of different windows cannot share a histogram; the smallest is the slowest link's.
  const auto bytes =
      (*std::ranges::min_element(timings, {}, &Timing::bytes_per_operation))->bytes_per_operation;
  Histogram all;
  for (const auto* timing : timings) {
    if (timing->bytes_per_operation != bytes) continue;
    all.merge(timing->single_operations);
    figures.window = timing->window;
  }
  figures.p99 = in_metric(subject.metric, bytes, all.quantile(0.99));
  figures.worst = in_metric(subject.metric, bytes, all.longest);
}

Figures combine(const Case& subject, const std::vector<const Timing*>& timings) {
  const auto value = [&](Seconds time) { return in_metric(subject.metric, subject.size, time); };
  Figures figures;
  figures.launches = timings.size();
  figures.stopped_by = timings.front()->stopped_by;
  std::vector<Seconds> samples;
  std::vector<Seconds> medians;
  Seconds total{};
  double messages = 0;
  for (const auto* timing : timings) {
    const double each = messages_per_operation(*timing, subject.size);
    samples.clear();
    for (const auto sample : timing->samples) samples.push_back(sample / each);
    medians.push_back(median(samples));
    total += timing->total;
    messages += timing->operations * each;
    figures.samples += samples.size();
    if (timing->stopped_by == StopReason::max_time) figures.stopped_by = StopReason::max_time;
    figures.shares.resize(std::max(figures.shares.size(), timing->flow_operations.size()));
    for (std::size_t flow = 0; flow < timing->flow_operations.size(); ++flow) {
      figures.shares[flow] += timing->flow_operations[flow] * each;
    }
  }
  for (auto& share : figures.shares) share /= messages;
  figures.median = value(median(medians));
  figures.mean = value(total / messages);
  figures.coverage = timings.size() > 1 ? Coverage::launches : Coverage::samples;
  if (const auto interval =
          timings.size() > 1 ? launch_interval(medians) : median_interval(samples)) {
    const auto [low, high] = std::minmax({value(interval->low), value(interval->high)});
    figures.interval = {low, high};
  }
  add_tail(figures, subject, timings);
  return figures;
}

CaseResult combine(const Repeats& repeats) {
  CaseResult result{repeats.front()->subject};
  std::vector<const Timing*> timings;
  for (const auto* each : repeats) {
    if (each->timing) timings.push_back(&*each->timing);
    if (result.placements.empty()) result.placements = each->placements;
    result.simulated = result.simulated || is_simulated(*each);
  }
  const auto failed = std::ranges::find(repeats, Status::failed, &Measurement::status);
  if (failed != repeats.end() || timings.empty()) {
    const auto* decisive = failed != repeats.end() ? *failed : repeats.front();
    result.status = decisive->status;
    result.reason = decisive->reason;
  } else {
    result.figures = combine(result.subject, timings);
  }
  return result;
}

}  // namespace

double in_metric(Metric metric, Bytes size, Seconds time) {
  return metric == Metric::latency ? microseconds(time) : (size / time).gb_per_second();
}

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
  return summary;
}

}  // namespace gpupath::analysis

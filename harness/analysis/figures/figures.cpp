#include "analysis/figures/figures.hpp"

#include <algorithm>
#include <cmath>

#include "base/statistics.hpp"

namespace gpupath::analysis {
namespace {

using Timings = std::vector<const Timing*>;

/// Launches may choose different windows, so times are compared for one message each.
double messages_per_operation(const Timing& timing, Bytes size) {
  return static_cast<double>(timing.bytes_per_operation.count) / static_cast<double>(size.count);
}

Spread spread_of(const Histogram& histogram) {
  const auto median = histogram.quantile(0.5);
  return {median, histogram.quantile(0.99), histogram.longest, histogram.count(),
          histogram.count_above(stall_factor * median)};
}

void add_tail(Figures& figures, const Case& subject, const Timings& timings) {
  // Operations of different windows cannot share a histogram; the smallest is the slowest link's.
  const auto bytes =
      (*std::ranges::min_element(timings, {}, &Timing::bytes_per_operation))->bytes_per_operation;
  Histogram all;
  std::vector<Histogram> of_flow(figures.flows.size());
  for (const auto* timing : timings) {
    if (timing->bytes_per_operation != bytes) continue;
    if (timings.size() > 1) all.merge(timing->single_operations);
    for (std::size_t i = 0; i < timing->flows.size(); ++i)
      of_flow[i].merge(timing->flows[i].single_operations);
    figures.window = timing->window;
  }
  figures.spread = spread_of(timings.size() > 1 ? all : timings.front()->single_operations);
  // A flow that is slow throughout has not stalled.
  if (!of_flow.empty()) figures.spread.stalls = 0;
  for (std::size_t i = 0; i < of_flow.size(); ++i) {
    figures.flows[i].spread = spread_of(of_flow[i]);
    figures.flows[i].mean_time = of_flow[i].mean();
    figures.spread.stalls += figures.flows[i].spread.stalls;
  }
  figures.p99 = figure_from(subject.metric, bytes, figures.spread.p99) * figure_scale(subject);
  figures.worst = figure_from(subject.metric, bytes, figures.spread.worst) * figure_scale(subject);
  if (figures.flows.size() < 2 || subject.metric != Metric::bandwidth) return;
  figures.p99 = figures.worst = 0;
  for (const auto& flow : figures.flows) {
    figures.p99 += tail_of(flow, &Spread::p99);
    figures.worst += tail_of(flow, &Spread::worst);
  }
}

std::vector<double> over_time(const Case& subject, const Timing& timing) {
  const auto& ends = timing.sample_ends;
  const auto steps = std::min<std::size_t>(30, ends.size());
  std::vector<double> figures;
  for (std::size_t step = 0; step < steps; ++step) {
    const auto length = ends.back() / static_cast<double>(steps);
    const auto from = length * static_cast<double>(step);
    double operations = 0;
    for (std::size_t i = 0; i < ends.size(); ++i) {
      const auto inside =
          std::min(ends[i], from + length) - std::max(i > 0 ? ends[i - 1] : Seconds{}, from);
      operations += std::max(inside, Seconds{}) / timing.samples[i];
    }
    figures.push_back(figure_from(subject.metric, timing.bytes_per_operation, length / operations) *
                      figure_scale(subject));
  }
  return figures;
}

double swing(const std::vector<double>& figures) {
  return figures.empty() ? 0 : std::ranges::max(figures) / std::ranges::min(figures);
}

}  // namespace

Figures figures_of(const Case& subject, const Timings& timings) {
  const auto value = [&](Seconds time) {
    return figure_from(subject.metric, subject.size, time) * figure_scale(subject);
  };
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
    samples.reserve(timing->samples.size());
    for (const auto sample : timing->samples) samples.push_back(sample / each);
    medians.push_back(median(samples));
    total += timing->total;
    messages += timing->operations * each;
    figures.samples += samples.size();
    if (timing->stopped_by == StopReason::max_time) figures.stopped_by = StopReason::max_time;
    for (std::size_t i = 0; i < timing->flows.size(); ++i) {
      const auto& flow = timing->flows[i];
      if (i == figures.flows.size()) figures.flows.push_back({flow.name, flow.role});
      figures.flows[i].figure += flow.operations * each;
    }
    if (auto steps = over_time(subject, *timing); swing(steps) > swing(figures.over_time))
      figures.over_time = std::move(steps);
  }
  figures.median = value(median(medians));
  for (auto& flow : figures.flows) flow.figure *= figures.median / messages;
  figures.mean = value(total / messages);
  for (const auto each : medians) figures.logarithms.add(std::log(value(each)));
  figures.coverage = timings.size() > 1 ? Coverage::launches : Coverage::samples;
  if (const auto interval =
          timings.size() > 1 ? launch_interval(medians) : median_interval(samples)) {
    const auto [low, high] = std::minmax({value(interval->low), value(interval->high)});
    figures.interval = {low, high};
  }
  add_tail(figures, subject, timings);
  return figures;
}

bool is_unstable(Metric metric, const Figures& figures) {
  auto rates = figures.over_time;
  if (rates.size() < 8) return false;
  for (auto& rate : rates) rate = advantage(metric, rate, 1);
  std::ranges::sort(rates);
  const auto dips =
      std::ranges::lower_bound(rates, 0.7 * rates[rates.size() * 3 / 4]) - rates.begin();
  return dips >= std::max<std::ptrdiff_t>(2, std::ssize(rates) / 10);
}

std::vector<double> figure_of_each_link(const Case& subject, const Figures& figures) {
  const auto links = links_of(subject);
  if (links.size() == 1) return {figures.median};
  std::map<std::string, double> by_name;
  for (const auto& flow : figures.flows) by_name[flow.name] += flow.figure;
  std::vector<double> each;
  each.reserve(links.size());
  for (const auto link : links) each.push_back(by_name[name_of(subject, link)]);
  return each;
}

std::vector<double> figure_of_each(const Case& subject, const Figures& figures) {
  std::vector<double> each(subject.participants.size());
  for (const auto& flow : figures.flows) each.at(flow.role) += flow.figure;
  return each;
}

}  // namespace gpupath::analysis

#include "base/statistics.hpp"

#include <boost/math/distributions/students_t.hpp>

#include <algorithm>
#include <cmath>

namespace gpupath {
namespace {

constexpr double one_tail = 0.025;

struct RankBound {
  /// 0 if no pair of values is wide enough.
  std::size_t from_end = 0;
  /// How far the wanted tail lies from this pair's towards the next pair's.
  double slack = 0;
};

/// The number of values below the true median is Binomial(n, 1/2). The k-th value from each end
/// bounds the interval, for the largest k with P(fewer than k) <= 2.5%.
RankBound rank_bound(std::size_t values) {
  const auto count = static_cast<double>(values);
  double log_probability = -count * std::log(2.0);
  double tail = 0;
  std::size_t from_end = 0;
  while (tail + std::exp(log_probability) <= one_tail) {
    tail += std::exp(log_probability);
    const auto below = static_cast<double>(++from_end);
    log_probability += std::log((count - below + 1) / below);
  }
  return {from_end, (one_tail - tail) / std::exp(log_probability)};
}

/// By Hettmansperger and Sheather's interpolation. Whole ranks would cover up to 99.2%.
Interval interpolated_interval(std::vector<Seconds> times, RankBound bound) {
  std::ranges::sort(times);
  const auto count = static_cast<double>(times.size());
  const auto rank = static_cast<double>(bound.from_end);
  const double inward = (count - rank) * bound.slack / (rank + (count - 2 * rank) * bound.slack);
  const auto between = [&](std::size_t outer, std::size_t inner) {
    return times[outer] + inward * (times[inner] - times[outer]);
  };
  const auto top = times.size() - bound.from_end;
  return {between(bound.from_end - 1, bound.from_end), between(top, top - 1)};
}

}  // namespace

Seconds median(std::vector<Seconds> times) {
  std::ranges::sort(times);
  return (times.at((times.size() - 1) / 2) + times.at(times.size() / 2)) / 2;
}

double median(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return values.size() % 2 == 1 ? *middle
                                : (*middle + *std::max_element(values.begin(), middle)) / 2;
}

double robust_spread(std::vector<double> values) {
  const double centre = median(values);
  for (auto& value : values) value = value > 0 ? std::abs(std::log(value / centre)) : HUGE_VAL;
  // For normal values; few of them lie closer to their own median.
  const auto count = static_cast<double>(values.size());
  return 1.4826 * median(std::move(values)) * count / std::max(1.0, count - 1);
}

std::optional<Interval> median_interval(std::vector<Seconds> times) {
  const auto from_end = rank_bound(times.size()).from_end;
  if (from_end == 0) return std::nullopt;
  std::ranges::sort(times);
  return Interval{times[from_end - 1], times[times.size() - from_end]};
}

std::optional<Interval> launch_interval(const std::vector<Seconds>& times) {
  if (times.size() < 2) return std::nullopt;
  if (const auto bound = rank_bound(times.size()); bound.from_end > 0)
    return interpolated_interval(times, bound);
  Moments logarithms;
  for (const auto time : times) logarithms.add(std::log(time.count()));
  const double reach = student_reach(one_tail, logarithms.count - 1) *
                       std::sqrt(logarithms.variance() / logarithms.count);
  return Interval{Seconds{std::exp(logarithms.mean - reach)},
                  Seconds{std::exp(logarithms.mean + reach)}};
}

void Moments::merge(const Moments& other) {
  if (other.count == 0) return;
  const double shift = other.mean - mean;
  const double share = other.count / (count + other.count);
  squares += other.squares + shift * shift * count * share;
  mean += shift * share;
  count += other.count;
}

double student_reach(double tail, double freedom) {
  using namespace boost::math;
  using Plain = policies::policy<policies::promote_double<false>>;
  return quantile(complement(students_t_distribution<double, Plain>(freedom), tail));
}

}  // namespace gpupath

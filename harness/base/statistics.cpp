#include "base/statistics.hpp"

#include <boost/math/distributions/students_t.hpp>

#include <algorithm>
#include <cmath>

namespace gpupath {
namespace {

constexpr double one_tail = 0.025;
using PlainPolicy = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
using Student = boost::math::students_t_distribution<double, PlainPolicy>;

/// The number of values below the true median is Binomial(n, 1/2). The k-th value from each end
/// bounds the interval, for the largest k with P(fewer than k) <= 2.5%; 0 if there is none.
std::size_t rank_bound(std::size_t values) {
  const auto count = static_cast<double>(values);
  double log_probability = -count * std::log(2.0);
  double tail = 0;
  std::size_t from_end = 0;
  while (tail + std::exp(log_probability) <= one_tail) {
    tail += std::exp(log_probability);
    const auto below = static_cast<double>(++from_end);
    log_probability += std::log((count - below + 1) / below);
  }
  return from_end;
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

double upper_quantile(std::span<double> values, double fraction) {
  const auto at =
      values.begin() + std::lround(std::ceil(fraction * static_cast<double>(values.size() - 1)));
  std::ranges::nth_element(values, at);
  return *at;
}

double robust_spread(std::vector<double> values) {
  const double centre = median(values);
  for (auto& value : values) value = value > 0 ? std::abs(std::log(value / centre)) : HUGE_VAL;
  // For normal values; few of them lie closer to their own median.
  const auto count = static_cast<double>(values.size());
  return 1.4826 * median(std::move(values)) * count / std::max(1.0, count - 1);
}

std::optional<Interval> median_interval(std::vector<Seconds> times) {
  const auto from_end = rank_bound(times.size());
  if (from_end == 0) return std::nullopt;
  std::ranges::sort(times);
  return Interval{times[from_end - 1], times[times.size() - from_end]};
}

std::size_t repeated_rank_bound(std::size_t values, double chance) {
  // Robbins' mixture: against a fair coin, a uniform prior gives k heads in n throws the odds
  // 2^n / ((n + 1) C(n, k)). By Ville's inequality they ever reach 1 / chance with that chance.
  const auto count = static_cast<double>(values);
  double log_odds = count * std::log(2.0) - std::log(count + 1);
  std::size_t from_end = 0;
  while (log_odds >= -std::log(chance)) {
    const auto below = static_cast<double>(++from_end);
    log_odds -= std::log((count - below + 1) / below);
  }
  return from_end;
}

double drifting_mean_variance(double count) {
  // Of the mean of an AR(1) series, over the variance that its values show among themselves.
  const double kept = launch_correlation;
  const double of_mean = (1 + kept) / (1 - kept) / count -
                         2 * kept * (1 - std::pow(kept, count)) / std::pow(count * (1 - kept), 2);
  return of_mean / (1 - of_mean) * (count - 1) / count;
}

std::optional<Interval> launch_interval(const std::vector<Seconds>& times) {
  if (times.size() < 2) return std::nullopt;
  Moments logarithms;
  for (const auto time : times) logarithms.add(std::log(time.count()));
  const double reach =
      std::exp(student_reach(one_tail, logarithms.count - 1) *
               std::sqrt(logarithms.variance() * drifting_mean_variance(logarithms.count)));
  const auto centre = median(times);
  return Interval{centre / reach, centre * reach};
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
  return quantile(complement(Student(freedom), tail));
}

double student_tail(double reach, double freedom) {
  return cdf(complement(Student(freedom), reach));
}

double binomial_tail(std::size_t hits, std::size_t tries, double chance) {
  return boost::math::ibeta(static_cast<double>(hits), static_cast<double>(tries - hits + 1),
                            chance, PlainPolicy{});
}

}  // namespace gpupath

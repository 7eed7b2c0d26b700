// Medians and their 95% confidence intervals, on times. Rates are derived afterwards, because an
// average of rates overstates.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "base/units.hpp"

namespace gpupath {

struct Interval {
  Seconds low;
  Seconds high;
};

/// `times` must not be empty.
Seconds median(std::vector<Seconds> times);

double median(std::vector<double> values);

/// The value with that `fraction` of the others below it; of two, the higher. It reorders them.
double upper_quantile(std::span<double> values, double fraction);
/// The standard deviation of the logarithms, from their median distance to the middle, which
/// outliers cannot widen. `values` must not be empty.
double robust_spread(std::vector<double> values);

/// From order statistics, so it assumes no distribution. No pair of them reaches 95% below six
/// values.
std::optional<Interval> median_interval(std::vector<Seconds> times);

/// For the interval of a median that is looked at again after each new value: which value from
/// each end bounds it, so that it ever misses with at most that `chance`. 0 if there are too few.
std::size_t repeated_rank_bound(std::size_t values, double chance);

/// Launches that follow each other share the machine's drift. A few cannot show how much, so this
/// is assumed; `tests/experiments/compare-peers --part coverage` checks it.
constexpr double launch_correlation = 0.75;

/// What the variance among `count` such launches, two or more, is multiplied by to give that of
/// their mean. Without drift it would be 1 / count.
double drifting_mean_variance(double count);

/// For the median of all such launches, from one figure of each in a row. By Student's t on the
/// logarithms, which keeps both ends positive. One launch has none.
std::optional<Interval> launch_interval(const std::vector<Seconds>& times);

/// The mean and spread of some values, which need not be kept.
struct Moments {
  double count = 0;
  double mean = 0;
  /// Of the distances from the mean.
  double squares = 0;

  void add(double value) { merge({1, value}); }
  void merge(const Moments& other);
  /// 0 for one value.
  [[nodiscard]] double variance() const { return squares / std::max(1.0, count - 1); }
};

/// What Student's t exceeds with the probability `tail`.
double student_reach(double tail, double freedom);
/// The probability that it exceeds `reach`.
double student_tail(double reach, double freedom);
/// The probability of at least `hits` in that many `tries`, each with that `chance`.
double binomial_tail(std::size_t hits, std::size_t tries, double chance);

}  // namespace gpupath

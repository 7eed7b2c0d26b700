#include "core/statistics.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace gpupath {

Seconds median(std::vector<Seconds> times) {
  std::ranges::sort(times);
  return (times.at((times.size() - 1) / 2) + times.at(times.size() / 2)) / 2;
}

std::optional<Interval> median_interval(std::vector<Seconds> times) {
  // The number of values below the true median is Binomial(n, 1/2). The k-th value from each end
  // bounds the interval, for the largest k with P(fewer than k) <= 2.5%.
  const auto count = static_cast<double>(times.size());
  double log_probability = -count * std::log(2.0);
  double tail = std::exp(log_probability);
  std::size_t from_end = 0;
  while (tail <= 0.025) {
    const auto below = static_cast<double>(++from_end);
    log_probability += std::log((count - below + 1) / below);
    tail += std::exp(log_probability);
  }
  if (from_end == 0) return std::nullopt;
  std::ranges::sort(times);
  return Interval{times[from_end - 1], times[times.size() - from_end]};
}

std::optional<Interval> launch_interval(const std::vector<Seconds>& times) {
  // The 97.5% points for 1 to 4 degrees of freedom.
  constexpr std::array student_t{12.7062, 4.3027, 3.1824, 2.7764};
  if (times.size() < 2) return std::nullopt;
  if (times.size() - 1 > student_t.size()) return median_interval(times);

  const auto count = static_cast<double>(times.size());
  double mean = 0;
  for (const auto time : times) mean += std::log(time.count()) / count;
  double variance = 0;
  for (const auto time : times) {
    variance += std::pow(std::log(time.count()) - mean, 2) / (count - 1);
  }
  const double reach = student_t.at(times.size() - 2) * std::sqrt(variance / count);
  return Interval{Seconds{std::exp(mean - reach)}, Seconds{std::exp(mean + reach)}};
}

}  // namespace gpupath

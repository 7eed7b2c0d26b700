#include "analysis/blame/noise.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/policy.hpp"
#include "base/statistics.hpp"

namespace gpupath::analysis {

namespace {

/// Half of a few figures often lie close by chance, so all of them count, each up to the slow
/// limit.
double spread_of_few(const std::vector<double>& shares, double slow_share) {
  if (shares.size() >= policy::enough_for_a_spread || slow_share <= 0) return 0;
  Moments logarithms;
  for (const double share : shares)
    logarithms.add(std::log(std::clamp(share, slow_share, 1 / slow_share)));
  return std::sqrt(logarithms.variance());
}

}  // namespace

Noise::Noise(const std::vector<double>& trials, std::vector<double> readings, double slow_share)
    : slow_share_(slow_share), trials_(trials.size()), readings_(readings.size()) {
  if (!readings.empty()) slowest_ = std::ranges::min(readings);
  if (!trials.empty())
    spread_ =
        std::max({policy::least_spread, spread_of_few(trials, slow_share), robust_spread(trials)});
  std::erase_if(readings, [&](double share) { return share >= slow_share; });
  std::ranges::sort(readings);
  slow_readings_ = std::move(readings);
}

double Noise::chance_by_width(double share) const {
  if (trials_ < 2) return 1;
  if (!(share >= policy::far_below_share * slowest_) || share <= 0) return 0;
  const auto count = static_cast<double>(trials_);
  const double width =
      std::sqrt((count * std::pow(spread_, 2) + std::pow(policy::assumed_spread, 2)) / (count + 1));
  return student_tail(-std::log(share) / width, count + 1);
}

double Noise::chance_of(double share, std::span<const double> own) const {
  // A reading a little above it shows the same tail.
  const double reach = std::min(slow_share_, share * std::exp(2 * spread_));
  const auto seen = std::ranges::lower_bound(slow_readings_, reach) - slow_readings_.begin() -
                    std::ranges::count_if(own, [&](double each) { return each < reach; });
  return std::max(
      chance_by_width(share),
      seen > 0 ? static_cast<double>(seen + 1) / static_cast<double>(readings_ + 1) : 0);
}

double Noise::chance_of_all(std::vector<double> readings, bool is_counted) const {
  std::ranges::sort(readings);
  const auto count = readings.size();
  // Healthy parts differ too, and more rounds do not average that out.
  const double allowance = std::exp(std::min(spread_, policy::healthy_difference));
  // A part that can be normal may have stalled, also where no other did.
  const double least = readings.back() >= slow_share_ ? 1 / static_cast<double>(readings_ + 1) : 0;
  double chance = 1;
  for (auto slow = std::min(count / 2 + 1, std::max<std::size_t>(3, (count + 2) / 3));
       slow <= count && readings[slow - 1] * allowance < slow_share_; ++slow) {
    const double each = chance_of(readings[slow - 1] * allowance,
                                  std::span(readings).first(is_counted ? count : 0));
    chance = std::min(chance, binomial_tail(slow, count, std::max(least, each)));
  }
  return chance;
}

bool Noise::could_hide(double share, std::vector<double> readings) const {
  // The usual figure has an error too. A spread from medians is worth that of 40% as many figures.
  const auto trials = static_cast<double>(std::max<std::size_t>(trials_, 1));
  const double error = spread_ * std::sqrt(1 / static_cast<double>(readings.size()) + 2 / trials);
  return student_tail(std::log(median(std::move(readings)) / share) / error,
                      std::max(2.0, 0.4 * trials)) > policy::missed_fault;
}

}  // namespace gpupath::analysis

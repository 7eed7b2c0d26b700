// The one test of "beyond the noise". All figures here are shares of the usual one. A reading is a
// part's middle trial in one round; rounds are independent, and the trials of one launch are not.
#pragma once

#include <span>
#include <vector>

#include "base/statistics.hpp"

namespace gpupath::analysis {

/// The median; but of two the better, since one may have stalled.
inline double middle_of(const std::vector<double>& shares) {
  return shares.size() > 2 ? median(shares) : std::ranges::max(shares);
}

class Noise {
 public:
  Noise() = default;
  /// From the parts that passed: some single `trials`, which show the width of the noise, and all
  /// `readings`, which show its tail of stalls and slow launches.
  Noise(const std::vector<double>& trials, std::vector<double> readings, double slow_share);

  /// A robust standard deviation of the logarithms.
  [[nodiscard]] double spread() const { return spread_; }
  /// The chance that the width alone gives a figure so low.
  [[nodiscard]] double chance_by_width(double share) const;
  /// The chance that a healthy part has a reading so low. Its `own` are left out of the tail.
  [[nodiscard]] double chance_of(double share, std::span<const double> own = {}) const;
  /// The chance that a healthy part has so many readings so low. It is 1 unless most are slow, or
  /// three and a third of them. `is_counted` says whether they are among those that it was given.
  [[nodiscard]] double chance_of_all(std::vector<double> readings, bool is_counted = false) const;
  /// Whether a part at `share` could well show these readings.
  [[nodiscard]] bool could_hide(double share, std::vector<double> readings) const;

 private:
  double slow_share_ = 0;
  double spread_ = 0;
  double slowest_ = 0;
  std::size_t trials_ = 0;
  std::size_t readings_ = 0;
  /// Ascending.
  std::vector<double> slow_readings_;
};

}  // namespace gpupath::analysis

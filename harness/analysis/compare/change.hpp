// Whether one case changed, given how much its launches differ.
#pragma once

#include "base/statistics.hpp"
#include "model/case.hpp"

namespace gpupath::compare {

enum class Outcome { faster, slower, same, cannot_tell };
constexpr auto names(Outcome /*tag*/) {
  return in_order("faster", "slower", "same", "cannot tell");
}

constexpr bool is_change(Outcome outcome) {
  return outcome == Outcome::faster || outcome == Outcome::slower;
}

struct Criteria {
  /// A change within this part of the base's figure does not matter.
  double threshold = 0.05;
  /// The intervals of this many cases hold together, 95% of the time.
  std::size_t cases = 1;
  /// Whether the n-th runs of the sides were measured in turns.
  bool paired = false;

  /// As a ratio of speeds.
  [[nodiscard]] double worst_allowed(Metric metric) const {
    return info_of(metric).lower_is_better ? 1 / (1 + threshold) : 1 - threshold;
  }
};

struct Change {
  /// Of speeds, so that above 1 is better for a latency too.
  double ratio = 1;
  double low = 0;
  double high = 0;
  Outcome outcome = Outcome::cannot_tell;
  /// Slower, and by more than the threshold.
  bool regression = false;
  /// Whether neither side had two launches, so that the interval rests on `assumed_noise`.
  bool assumed = false;
  /// Of the logarithm of the ratio.
  double variance = 0;
  double freedom = 1;
};

/// How much the launches of such a case are taken to differ, where they cannot show it.
double assumed_noise(const Case& subject);

/// By Welch's t on the logarithms of the figures, with Bonferroni's allowance for the other cases.
/// Where the figures are of launches in a row, `curve_variance` is that of the curve's usual size.
Change judge_change(const Case& subject, const Moments& base, const Moments& other,
                    Criteria criteria, std::optional<double> curve_variance = {});

/// From the ratio of speeds in each turn. The interval is of their median, and holds however often
/// it is looked at.
Change judge_turns(Metric metric, std::vector<double> ratios, Criteria criteria);

}  // namespace gpupath::compare

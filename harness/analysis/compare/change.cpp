#include "analysis/compare/change.hpp"

#include <cmath>

#include "analysis/figures/copies.hpp"

namespace gpupath::compare {
namespace {

struct Error {
  double variance;
  double freedom;
};

Error error_of_difference(const Moments& base, const Moments& other) {
  if (base.count < 2 || other.count < 2) {
    // A single launch is taken to vary as the other side's do.
    const auto& several = base.count < 2 ? other : base;
    return {several.variance() * (1 + 1 / several.count), several.count - 1};
  }
  const double first = base.variance() / base.count;
  const double second = other.variance() / other.count;
  if (first + second == 0) return {0, 1};
  return {first + second, std::pow(first + second, 2) / (first * first / (base.count - 1) +
                                                         second * second / (other.count - 1))};
}

/// What drift adds to the variance of the difference of two runs. Up to the noise of a quiet
/// machine there is none that the threshold would not cover.
double drift_variance(const Moments& base, const Moments& other, double curve_variance) {
  constexpr double quiet = 0.025 * 0.025;
  // The variance of one size is itself a noisy figure, so it counts only from further up.
  const double own = (base.squares + other.squares) / (base.count + other.count - 2);
  const double drifting = std::max({curve_variance - quiet, own - 4 * quiet, 0.0});
  const double count = std::max(base.count, other.count);
  // Runs that follow each other share about half of it.
  return drifting * (drifting_mean_variance(count) - 1 / count);
}

void conclude(Change& change, double allowed) {
  if (!change.assumed && change.low >= allowed && change.high * allowed <= 1) {
    change.outcome = Outcome::same;
  } else if (change.low > 1 || change.high < 1) {
    change.outcome = change.low > 1 ? Outcome::faster : Outcome::slower;
  }
  change.regression = change.outcome == Outcome::slower && change.ratio < allowed;
}

}  // namespace

double assumed_noise(const Case& subject) {
  return analysis::is_copied_by_cpu(subject) ? 0.25 : 0.1;
}

Change judge_change(const Case& subject, const Moments& base, const Moments& other,
                    Criteria criteria, std::optional<double> curve_variance) {
  constexpr double as_good_as_known = 1e6;
  Change change;
  change.assumed = base.count < 2 && other.count < 2;
  auto error = change.assumed ? Error{2 * std::pow(assumed_noise(subject), 2), as_good_as_known}
                              : error_of_difference(base, other);
  const double tail = 0.025 / static_cast<double>(criteria.cases);
  // With two or three launches, t allows for a noise that no machine has. The other bound allows
  // for twice the noise that was seen, and for far more than is assumed of a single launch.
  const double most_variance = 4 * error.variance + std::pow(2.5 * assumed_noise(subject), 2) *
                                                        (1 / base.count + 1 / other.count);
  if (curve_variance && !change.assumed)
    error.variance += drift_variance(base, other, *curve_variance);
  const double reach = std::min(
      student_reach(tail, error.freedom) * std::sqrt(error.variance),
      student_reach(tail, as_good_as_known) * std::sqrt(std::max(most_variance, error.variance)));
  change.variance = error.variance;
  change.freedom = error.freedom;
  const double gain = (other.mean - base.mean) * (info_of(subject.metric).lower_is_better ? -1 : 1);
  change.ratio = std::exp(gain);
  change.low = std::exp(gain - reach);
  change.high = std::exp(gain + reach);
  conclude(change, criteria.worst_allowed(subject.metric));
  return change;
}

Change judge_turns(Metric metric, std::vector<double> ratios, Criteria criteria) {
  constexpr double unbounded = 1000;
  std::ranges::sort(ratios);
  Change change{median(ratios)};
  const auto from_end =
      repeated_rank_bound(ratios.size(), 0.05 / static_cast<double>(criteria.cases));
  change.low = from_end > 0 ? ratios[from_end - 1] : change.ratio / unbounded;
  change.high = from_end > 0 ? ratios[ratios.size() - from_end] : change.ratio * unbounded;
  if (from_end > 0) conclude(change, criteria.worst_allowed(metric));
  return change;
}

}  // namespace gpupath::compare

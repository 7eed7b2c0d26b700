#include "engine/sampling/stopping_rule.hpp"

#include <algorithm>

#include "base/statistics.hpp"

namespace gpupath::engine {

Seconds batch_time(const Sampling& sampling) {
  // A long case has 500 at the most. A short one still has batches of a millisecond where it can.
  return std::max(sampling.max_time / 500, std::min(sampling.max_time / 50, Seconds{1e-3}));
}

std::optional<StopReason> stop_reason(const Sampling& sampling, const std::vector<Seconds>& samples,
                                      Seconds elapsed) {
  const bool time_is_up = !samples.empty() && elapsed >= sampling.max_time;
  if (sampling.whole_time) return time_is_up ? std::optional(StopReason::duration) : std::nullopt;
  // Six samples make an interval, but so few often agree by chance.
  constexpr std::size_t fewest_for_precision = 12;
  if (samples.size() >= fewest_for_precision) {
    const auto centre = median(samples);
    const auto interval = median_interval(samples);
    if (interval &&
        std::max(centre - interval->low, interval->high - centre) <= sampling.precision * centre) {
      return StopReason::precision;
    }
  }
  // A short max_time must not leave a slow link without an interval.
  constexpr std::size_t fewest_for_interval = 6;
  if (time_is_up && (samples.size() >= fewest_for_interval || elapsed >= Seconds{1}))
    return StopReason::max_time;
  return std::nullopt;
}

}  // namespace gpupath::engine

#include "core/histogram.hpp"

#include <algorithm>
#include <cmath>

namespace gpupath {

void Histogram::add(Seconds duration) {
  // A coarse clock can report no time at all.
  const double seconds = std::max(duration.count(), 1e-9);
  ++buckets[static_cast<int>(std::ceil(std::log2(seconds) * buckets_per_octave))];
  longest = std::max(longest, duration);
}

void Histogram::merge(const Histogram& other) {
  for (const auto& [bucket, count] : other.buckets) buckets[bucket] += count;
  longest = std::max(longest, other.longest);
}

Seconds Histogram::quantile(double fraction) const {
  std::uint64_t total = 0;
  for (const auto& entry : buckets) total += entry.second;
  std::uint64_t seen = 0;
  for (const auto& [bucket, count] : buckets) {
    seen += count;
    if (static_cast<double>(seen) >= fraction * static_cast<double>(total)) {
      const Seconds edge{std::exp2(static_cast<double>(bucket) / buckets_per_octave)};
      return std::min(longest, edge);
    }
  }
  return longest;
}

}  // namespace gpupath

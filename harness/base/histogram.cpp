#include "base/histogram.hpp"

#include <algorithm>
#include <cmath>

namespace gpupath {

int Histogram::bucket_of(Seconds duration) {
  // A coarse clock can report no time at all.
  const double seconds = std::max(duration.count(), 1e-9);
  return static_cast<int>(std::ceil(std::log2(seconds) * buckets_per_octave));
}

void Histogram::add(Seconds duration) {
  add(bucket_of(duration), 1);
  longest = std::max(longest, duration);
}

void Histogram::add(int bucket, std::uint64_t count) {
  const auto place =
      std::ranges::lower_bound(buckets, bucket, {}, [](auto& it) { return it.first; });
  const bool is_known = place != buckets.end() && place->first == bucket;
  (is_known ? place : buckets.emplace(place, bucket, 0))->second += count;
}

void Histogram::merge(const Histogram& other) {
  for (const auto& [bucket, count] : other.buckets) add(bucket, count);
  longest = std::max(longest, other.longest);
}

std::uint64_t Histogram::count() const {
  std::uint64_t total = 0;
  for (const auto& entry : buckets) total += entry.second;
  return total;
}

std::uint64_t Histogram::count_above(Seconds limit) const {
  std::uint64_t total = 0;
  const auto highest = bucket_of(limit);
  for (const auto& [bucket, count] : buckets) total += bucket > highest ? count : 0;
  return total;
}

Seconds Histogram::end_of(int bucket) const {
  return std::min(longest, Seconds{std::exp2(static_cast<double>(bucket) / buckets_per_octave)});
}

Seconds Histogram::mean() const {
  Seconds total{};
  for (const auto& [bucket, count] : buckets) total += end_of(bucket) * static_cast<double>(count);
  return total / std::max(1.0, static_cast<double>(count()));
}

Seconds Histogram::quantile(double fraction) const {
  const auto total = count();
  std::uint64_t seen = 0;
  for (const auto& [bucket, count] : buckets) {
    seen += count;
    if (static_cast<double>(seen) >= fraction * static_cast<double>(total)) return end_of(bucket);
  }
  return longest;
}

}  // namespace gpupath

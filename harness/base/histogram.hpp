// The spread of many durations, in bounded memory.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "base/units.hpp"

namespace gpupath {

/// An operation that takes more than this many times its flow's median is a stall.
constexpr int stall_factor = 5;

struct Histogram {
  static constexpr int buckets_per_octave = 32;

  /// Bucket b counts the durations up to 2^(b/32) seconds that no lower bucket holds. Those that
  /// are not empty, in ascending order, each with its count.
  std::vector<std::pair<int, std::uint64_t>> buckets;
  Seconds longest{};

  static int bucket_of(Seconds duration);

  [[nodiscard]] Seconds end_of(int bucket) const;
  void add(Seconds duration);
  /// Leaves `longest` as it is.
  void add(int bucket, std::uint64_t count);
  void merge(const Histogram& other);
  /// At most 2.2% above the true quantile, and never below it.
  [[nodiscard]] Seconds quantile(double fraction) const;
  /// Likewise; 0 if there are none.
  [[nodiscard]] Seconds mean() const;
  /// How many are certainly longer than `limit`.
  [[nodiscard]] std::uint64_t count_above(Seconds limit) const;
  [[nodiscard]] std::uint64_t count() const;
};

}  // namespace gpupath

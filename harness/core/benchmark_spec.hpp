// What a benchmark declares about itself: enough to validate a config and to plan.
#pragma once

#include <string>
#include <vector>

#include "core/case.hpp"

namespace gpupath {

/// A config key that belongs to one benchmark.
struct Axis {
  std::string name;
  /// The words that it takes. With none, it takes a whole number from 1 to `most`.
  Words choices = {};
  unsigned most = 0;
  /// Its values when a test does not name it. With none, cases then lack the parameter.
  Words defaults = {};
  /// A value that means the same as a lacking parameter. It is dropped, so that a case keeps its
  /// id when a benchmark gains an axis.
  std::string neutral = {};
};

/// What a case asks of one rank.
struct Demand {
  /// The most that it allocates of any one kind of memory.
  Bytes memory;
  /// What one operation moves at the least, however slow the link.
  Bytes operation;
};

struct BenchmarkSpec {
  std::string name;
  Metric metric = Metric::bandwidth;
  Layout layout = Layout::pair;
  std::vector<Axis> axes = {};
  std::vector<Bytes> default_sizes = {};
  Demand (*demand)(const Case&) = nullptr;
};

/// `from`, then each multiple by `factor` up to `to`.
inline std::vector<Bytes> size_range(Bytes from, Bytes to, unsigned factor = 2) {
  std::vector<Bytes> sizes;
  for (Bytes size = from; size <= to; size = size * factor) sizes.push_back(size);
  return sizes;
}

inline std::vector<Bytes> osu_sizes() {
  return size_range(Bytes{1}, Bytes{4U << 20U});
}

/// MPI counts bytes in an int.
constexpr Bytes largest_message{(1U << 31U) - 1};

}  // namespace gpupath

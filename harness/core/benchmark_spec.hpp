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

/// What a case asks of one participant.
struct Demand {
  Bytes host = {};
  Bytes device = {};
  /// What one operation moves at the least, however slow the link.
  Bytes operation = {};
  /// The threads that it keeps busy.
  unsigned threads = 1;

  /// Managed memory may come to lie on either side.
  static Demand of(MemoryKind kind, Bytes memory, Bytes operation) {
    return {kind != MemoryKind::device ? memory : Bytes{}, is_gpu_memory(kind) ? memory : Bytes{},
            operation};
  }
};

/// What follows from a choice of a benchmark's parameters.
struct Variant {
  Metric metric = Metric::bandwidth;
  std::vector<Bytes> default_sizes = {};
};

/// How a benchmark of Layout::pair uses MPI.
struct Exchange {
  bool two_way = false;
  /// By MPI_Send, and not MPI_Isend.
  bool blocking = false;
  /// Whether it can run on many links at once.
  bool concurrent = false;
};

struct BenchmarkSpec {
  std::string name;
  Layout layout = Layout::pair;
  std::vector<Axis> axes = {};
  Variant (*variant)(const Parameters&) = nullptr;
  Demand (*demand)(const Case&, std::size_t role) = nullptr;
  /// Why a combination of settings can run on no machine; empty if it can. May be null.
  std::string (*obstacle)(const Case&) = nullptr;
  Exchange exchange = {};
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

template <Metric metric>
Variant osu_variant(const Parameters& /*parameters*/) {
  return {metric, osu_sizes()};
}

/// An axis whose words are those of an enum, with its first word as the default.
template <Named Enum>
Axis axis_of(const std::string& name) {
  return {.name = name, .choices = all_names<Enum>(), .defaults = {name_of(Enum{})}};
}

/// The same, for an axis that cases mention only when it is not at its first word.
template <Named Enum>
Axis quiet_axis_of(const std::string& name) {
  return {.name = name, .choices = all_names<Enum>(), .neutral = name_of(Enum{})};
}

/// The value of such an axis in a case.
template <Named Enum>
Enum choice(const Parameters& parameters, std::string_view axis) {
  const auto found = parameters.find(axis);
  return found != parameters.end() ? parse_name<Enum>(axis, found->second) : Enum{};
}

/// What a rank does until a message completes.
enum class Wait { poll, sleep };
constexpr auto names(Wait /*tag*/) {
  return in_order("poll", "sleep");
}

/// MPI counts bytes in an int.
constexpr Bytes largest_message{(1U << 31U) - 1};

}  // namespace gpupath

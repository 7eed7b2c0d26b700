// The progress of one flow, recorded without allocating and in bounded memory.
#pragma once

#include <cstdint>
#include <vector>

#include "base/histogram.hpp"

namespace gpupath::engine {

struct Mark {
  Clock::time_point time;
  /// How many operations had ended by then, since the first mark.
  std::uint64_t operations = 0;
};

/// When a flow began, then when some of its back-to-back operations ended, the last among them.
using Timeline = std::vector<Mark>;

class FlowLog {
 public:
  /// Marks are at least `gap` apart. An operation's time is divided by `legs`.
  FlowLog(Seconds gap, unsigned legs);

  /// Starts a new timeline. The histogram goes on.
  void begin(Clock::time_point time);
  /// That many ended, each of which counts with their mean time.
  void add(Clock::time_point time, unsigned operations = 1);

  [[nodiscard]] const Timeline& timeline() const { return marks_; }
  [[nodiscard]] Histogram histogram() const;

 private:
  void count(Seconds each, unsigned operations);

  Seconds gap_;
  unsigned legs_;
  Timeline marks_;
  std::vector<std::uint64_t> counts_;
  Seconds longest_{};
  Seconds last_each_{};
};

}  // namespace gpupath::engine

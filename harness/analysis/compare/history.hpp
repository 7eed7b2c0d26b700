// Each part's figure over many runs of one cluster, and when it changed.
#pragma once

#include "analysis/compare/observation.hpp"

namespace gpupath::compare {

struct PartHistory {
  struct Point {
    /// When it was measured.
    std::string time;
    double figure = 0;
  };
  /// From this point on, its figure is at another level.
  struct Step {
    std::size_t point = 0;
    /// The medians on either side.
    double before = 0;
    double after = 0;
    /// Of speeds, so that above 1 is better for a latency too.
    double ratio = 1;
  };

  /// From the first run that has it.
  Observation part;
  std::vector<Point> points = {};
  std::vector<Step> steps = {};
};

/// Of each case, or host with all its partners, that three runs of different times have. Those that
/// changed most come first. It refers to the sides.
std::vector<PartHistory> histories_of(std::span<const Side> sides, double threshold);

}  // namespace gpupath::compare

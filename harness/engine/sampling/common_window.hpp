// What several flows moved while all of them were running.
#pragma once

#include <optional>
#include <vector>

#include "engine/sampling/flow_log.hpp"

namespace gpupath::engine {

struct CommonWindow {
  Seconds length{};
  /// For each flow. An operation that crosses an edge counts by the part of it that is inside.
  std::vector<double> operations;
  /// For each of some equal slices of the window: its length over the operations of all flows.
  std::vector<Seconds> samples;
};

/// From the last start to the first end; nothing if there is no such time. A slice is about
/// `slice` long, and holds at least two operations of the slowest flow where the window does.
std::optional<CommonWindow> common_window(const std::vector<Timeline>& flows, Seconds slice);

/// For flows that started and stopped on their own: without the operations that ran for any time
/// while a flow was absent, and so may owe their speed to a free link.
std::vector<Timeline> while_all_ran(std::vector<Timeline> flows);

}  // namespace gpupath::engine

// What several flows moved while all of them were running.
#pragma once

#include <optional>
#include <vector>

#include "core/units.hpp"

namespace gpupath::engine {

/// When a flow began, then when each of its back-to-back operations ended.
using Timeline = std::vector<Clock::time_point>;

struct CommonWindow {
  Seconds length{};
  /// For each flow. An operation that crosses an edge counts by the part of it that is inside.
  std::vector<double> operations;
  /// The duration of every operation that ran in the company of all flows.
  std::vector<Seconds> durations;
};

/// No operation that touches the window ran for any time while a flow was absent, so none of its
/// speed is owed to a free link. Nothing if the flows overlapped too little for that.
std::optional<CommonWindow> common_window(const std::vector<Timeline>& flows);

}  // namespace gpupath::engine

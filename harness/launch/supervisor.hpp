// Runs a launch and holds its watchdog. A case that crashes or hangs costs only itself.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "core/plan.hpp"
#include "core/records.hpp"
#include "launch/launcher.hpp"

namespace gpupath::launch {

/// The subcommand that sets a rank up from `setups_variable`, and turns into gpupath-rank.
constexpr const char* start_subcommand = "_start";
constexpr const char* setups_variable = "GPUPATH_SETUPS";

struct Listener {
  std::function<void(const Case&)> starting;
  /// Called exactly once for each case.
  std::function<void(Measurement)> finished;
  /// Everything else that the launch prints.
  std::function<void(std::string_view line)> log;
  /// Added to the reason of a case that took its launch down.
  std::string log_name;
};

Command command_for(const Launcher& launcher, const Launch& launch, const Cluster& cluster);

/// Starts the ranks again for the cases that remain after one that took them down. Returns false
/// if they could not be started, in which case the remaining cases have failed.
bool supervise(const Launcher& launcher, const Launch& launch, const Plan& plan,
               const Listener& listener);

}  // namespace gpupath::launch

// A health check has two processes, so that a GPU driver which hangs cannot hold up the answer.
#pragma once

#include <ostream>

#include "launch/process.hpp"
#include "model/records.hpp"

namespace gpupath::health {

/// The subcommand that runs `examine`.
constexpr const char* examine_subcommand = "_examine";

/// Reads this machine, measures it unless `passive`, and writes what it learns as it goes.
void examine(std::ostream& out, bool passive, Seconds since);

/// Runs `command`, which calls `examine`, and gives up on it at `deadline`. Throws EnvironmentError
/// if it said nothing at all.
Run supervise_examination(const launch::Command& command, Clock::time_point deadline);

}  // namespace gpupath::health

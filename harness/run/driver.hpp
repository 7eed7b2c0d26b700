// The driver's loop.
#pragma once

#include <vector>

#include "launch/launcher.hpp"
#include "run/recorder.hpp"
#include "schedule/exclusions.hpp"

namespace gpupath::run {

/// Each repeat goes through all launches, so that drift falls on every transport alike. Then come
/// the follow-ups. Returns whether all of them started. Throws launch::Interrupted.
bool run_launches(const launch::Launcher& launcher, const std::vector<Launch>& launches,
                  const Plan& plan, schedule::Exclusions& exclusions, Recorder& recorder);

}  // namespace gpupath::run

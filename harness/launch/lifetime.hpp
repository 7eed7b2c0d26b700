// Makes sure that ranks end, whatever happened to their launcher.
#pragma once

#include <ctime>

#include "core/text.hpp"
#include "core/units.hpp"

namespace gpupath::launch {

/// "PID:START": with its start time, an id that was used again names no other process.
std::string own_identity();

/// Kills those that still run on this host. Returns any that outlive that.
Words end_processes(const Words& identities);

/// The kernel kills this process when the time is up, even if it is stopped, or cut off from the
/// driver.
class DeadMansSwitch {
 public:
  DeadMansSwitch();
  void arm(Seconds time) const;

 private:
  timer_t timer_{};
};

}  // namespace gpupath::launch

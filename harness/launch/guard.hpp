// Ends a child if this process is killed, which then cannot do that itself.
#pragma once

#include <sys/types.h>

#include <array>
#include <csignal>

#include "base/files.hpp"

namespace gpupath::launch {

struct StopStep {
  /// 0 for none.
  int signal;
  Seconds patience;
};

/// How to stop a child that began at `born`. Open MPI 5 hangs on a signal that comes while its
/// daemons report in, so a young one may first end by itself. SIGTERM lets a launcher take its
/// ranks down. A process that is stuck in a driver survives SIGKILL too, so no wait is without a
/// limit.
inline std::array<StopStep, 3> stop_steps(Clock::time_point born) {
  return {{{0, born + Seconds{2} - Clock::now()}, {SIGTERM, Seconds{10}}, {SIGKILL, Seconds{2}}}};
}

/// `child` leads its process group.
void send_stop_signal(pid_t child, int signal);

/// A process that waits for this one to die. Throws EnvironmentError.
class Guard {
 public:
  Guard(pid_t child, Clock::time_point born);
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;
  ~Guard();

 private:
  pid_t pid_ = 0;
  FileDescriptor lifeline_;
};

}  // namespace gpupath::launch

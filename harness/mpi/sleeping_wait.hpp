// Sleeps between completion tests, as a rank that waits on events would.
#pragma once

#include <algorithm>
#include <thread>

#include "base/units.hpp"

namespace gpupath::mpi {

/// MPI moves data only inside a test, and does not say whether it did. So a test that took about as
/// long as the quickest ever counts as idle, and only two of those in a row earn a sleep.
class SleepingWait {
 public:
  /// Calls `test` until it returns true.
  template <typename Test>
  void until(Test test) {
    using namespace std::chrono_literals;
    const auto start = Clock::now();
    auto before = start;
    for (int idle = 0; !test();) {
      auto now = Clock::now();
      quickest_ = std::min(quickest_, now - before);
      idle = now - before < 2 * quickest_ + 500ns ? idle + 1 : 0;
      if (idle >= 2) {
        // A fixed part of the wait so far, so that oversleeping costs a fixed part of the rate.
        std::this_thread::sleep_for(std::clamp<Clock::duration>((now - start) / 32, 10us, 500us));
        now = Clock::now();
        idle = 0;
      }
      before = now;
    }
  }

 private:
  Clock::duration quickest_ = std::chrono::seconds{1};
};

}  // namespace gpupath::mpi

// How far a rank has come in a collective, so that a hang can be put down to those that are behind.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "base/units.hpp"

namespace gpupath::engine {

class StepCounter {
 public:
  /// If it still exists after `patience`, it calls `report` with the count, from a thread that
  /// sleeps until then.
  StepCounter(Seconds patience, const std::function<void(std::uint64_t)>& report)
      : watcher_([this, deadline = after(patience), &report](const std::stop_token& stop) {
          std::mutex mutex;
          std::unique_lock lock(mutex);
          std::condition_variable_any().wait_until(lock, stop, deadline, [] { return false; });
          if (!stop.stop_requested()) report(count_);
        }) {}

  /// Before each step in which this rank waits for the others.
  void enter() {
    count_.store(count_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  }

 private:
  std::atomic<std::uint64_t> count_ = 0;
  std::jthread watcher_;
};

}  // namespace gpupath::engine

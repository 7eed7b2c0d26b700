// The watchdog of a run in place, which has no driver. Its thread sleeps unless a case hangs.
#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "run/recorder.hpp"

namespace gpupath::run {

class HangWatch {
 public:
  /// `on_hang` is called on another thread, once the cases are stored as hung. It must end the
  /// process, since the ranks cannot be started again.
  HangWatch(Recorder& recorder, std::function<void(const std::string&)> on_hang);
  ~HangWatch();

  void starting(const Batch& batch);
  void finished(Measurement measurement);

 private:
  void watch();

  Recorder& recorder_;
  std::function<void(const std::string&)> on_hang_;
  std::mutex mutex_;
  std::condition_variable changed_;
  Batch running_;
  Seconds allowed_{};
  Clock::time_point deadline_;
  bool ended_ = false;
  std::thread thread_;
};

}  // namespace gpupath::run

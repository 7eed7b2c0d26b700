// Runs each flow of this process on a thread of its own, without a pause from first to last, so
// that all the others were running during whatever is recorded.
#pragma once

#include <atomic>
#include <deque>
#include <exception>
#include <functional>
#include <thread>

#include "engine/benchmark.hpp"
#include "engine/sampling/flow_log.hpp"
#include "model/records.hpp"

namespace gpupath::engine {

class FlowThreads {
 public:
  /// Each thread first calls `place` with the position of its flow.
  FlowThreads(const Flows& flows, Seconds mark_gap, const std::function<void(std::size_t)>& place);
  FlowThreads(const FlowThreads&) = delete;
  FlowThreads& operator=(const FlowThreads&) = delete;
  ~FlowThreads();

  /// Returns once each flow has ended an operation since the call, and so is recording or not.
  void record(bool on);
  /// Waits for all that they have queued, and then checks.
  void stop();
  /// Throws what ended a flow, if anything has.
  void check() const;

  /// Only while not recording.
  [[nodiscard]] const FlowLog& log(std::size_t flow) const { return runners_.at(flow).log; }

  /// Only once they have stopped.
  [[nodiscard]] const CpuWaits& waits(std::size_t flow) const { return runners_.at(flow).waits; }

 private:
  struct alignas(128) Runner {
    Runner(Seconds gap, unsigned legs) : log(gap, legs) {}

    FlowLog log;
    CpuWaits waits;
    std::atomic<unsigned> order_seen = 0;
    std::exception_ptr failure;
    std::atomic<bool> failed = false;
    std::jthread thread;
  };

  void run(const Flow& flow, Runner& runner, const std::stop_token& stop) const;

  /// Twice a serial number, plus one to record.
  std::atomic<unsigned> order_ = 0;
  std::deque<Runner> runners_;
};

/// Runs `action`, and puts the flow's name before any failure.
void blaming(const Flow& flow, const std::function<void()>& action);

}  // namespace gpupath::engine

// What a rank and its network devices spend on the timed part of a case, and how long it waits for
// a CPU.
#pragma once

#include "engine/messages/link_end.hpp"
#include "model/records.hpp"
#include "topology/port_counters.hpp"

namespace gpupath::engine {

class CostMeter {
 public:
  explicit CostMeter(const Case& subject);

  /// Both take the bytes that this rank has sent and received so far.
  void start(BytesMoved moved);
  void stop(BytesMoved moved, Placement& placement) const;

 private:
  [[nodiscard]] topology::Readings read() const;

  bool may_use_network_;
  Words devices_;
  topology::Readings counters_;
  CpuUse start_;
  CpuWaits waits_;
};

}  // namespace gpupath::engine

// What a rank and its network devices spend on the timed part of a case.
#pragma once

#include "core/records.hpp"
#include "topology/port_counters.hpp"

namespace gpupath::engine {

class Meter {
 public:
  explicit Meter(const Case& subject);

  /// Both take the bytes that this rank has sent and received so far.
  void start(Bytes sent, Bytes received);
  void stop(Bytes sent, Bytes received, Placement& placement) const;

 private:
  [[nodiscard]] topology::Readings read() const;

  bool may_use_network_;
  Words devices_;
  topology::Readings counters_;
  CpuUse start_;
};

}  // namespace gpupath::engine

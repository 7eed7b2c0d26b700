// From what both ends' UCX reported to the path that a message took.
#pragma once

#include "core/counters.hpp"
#include "transport/ucx_report.hpp"

namespace gpupath::transport {

struct Message {
  Bytes size;
  MemoryPair memory;
  Scope scope = Scope::inter_node;
  /// UCX chooses differently for MPI_Send and for MPI_Isend.
  bool blocking = false;
};

/// What a rank knows.
struct Witness {
  UcxReport report;
  PortCounts counters = {};
  Environment env = {};
  /// By this rank, while the counters ran.
  Bytes sent = {};
};

/// A rendezvous is decided in up to three steps, by the sender, the receiver and the sender again;
/// the first two only guess at the next. This follows them, and checks the sender's byte counters.
ObservedPath observe(const Message& message, const Witness& sender, const Witness& receiver);

}  // namespace gpupath::transport

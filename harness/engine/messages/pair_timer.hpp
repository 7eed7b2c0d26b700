// Times the operations of one pair. It is collective, and only rank 0's result is meaningful.
#pragma once

#include "engine/benchmark.hpp"
#include "model/records.hpp"
#include "mpi/communicator.hpp"

namespace gpupath::engine {

struct Body {
  /// The timed code: one operation, with this many messages in flight.
  std::function<void(unsigned messages)> operate;
  std::optional<Window> window = {};
  /// How many times an operation moves size x messages bytes at once.
  unsigned directions = 1;
  /// How many transfers follow one another in `operate`. The time of one is reported.
  unsigned legs = 1;
};

/// The ranks work in step, and rank 0 holds the clock. Each calls `begin` between the warm-up
/// and the samples; with fixed counts, before both.
Timing time_pair(
    const mpi::Communicator& group, const Body& body, const Case& subject,
    const std::function<void()>& begin = [] {});

}  // namespace gpupath::engine

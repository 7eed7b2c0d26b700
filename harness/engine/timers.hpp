// The ways to time a Body. Each is collective, and only rank 0's result is meaningful.
#pragma once

#include "core/records.hpp"
#include "engine/benchmark.hpp"
#include "mpi/communicator.hpp"

namespace gpupath::engine {

/// The ranks work in step, and rank 0 holds the clock. Each calls `begin` between the warm-up
/// and the samples; with fixed counts, before both.
Timing time_pair(
    const mpi::Communicator& group, const Body& body, const Case& subject,
    const std::function<void()>& begin = [] {});

}  // namespace gpupath::engine

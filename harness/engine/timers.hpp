// The ways to time a Body. Each is collective, and only rank 0's result is meaningful.
#pragma once

#include "core/records.hpp"
#include "engine/benchmark.hpp"
#include "mpi/communicator.hpp"

namespace gpupath::engine {

/// The ranks work in step, and rank 0 holds the clock.
Timing time_pair(const mpi::Communicator& group, const Body& body, const Case& subject);

}  // namespace gpupath::engine

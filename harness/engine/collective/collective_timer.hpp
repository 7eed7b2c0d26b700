// Times the calls of one group. It is collective, and only rank 0's result is meaningful.
#pragma once

#include "engine/collective/libraries.hpp"
#include "engine/collective/step_counter.hpp"
#include "model/records.hpp"

namespace gpupath::engine {

/// All groups in `together` sample in the same rounds, until each has enough. So every sample is
/// taken while the others run.
Timing time_collective(const mpi::Communicator& group, const mpi::Communicator& together,
                       const CollectiveBody& body, const Case& subject, StepCounter& steps);

/// For a group that has nothing to time, and must not keep the others waiting.
void sit_out(const mpi::Communicator& together);

}  // namespace gpupath::engine

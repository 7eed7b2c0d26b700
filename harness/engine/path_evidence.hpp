// From the ranks' UCX logs to the paths of a measurement.
#pragma once

#include "model/benchmark_spec.hpp"
#include "model/records.hpp"

namespace gpupath::engine {

/// `logs` are in the order of the participants.
void observe_paths(Measurement& result, const Exchange& exchange, const Words& logs);

/// The two participants whose path stands for an MPI collective: the first, and the next one on
/// another host if there is one.
Link observed_link(const Case& subject);
/// Only the logs of those two count. `alone` is as for fabric::observe_staging.
void observe_collective_path(Measurement& result, const Collective& collective, const Words& logs,
                             bool alone);

}  // namespace gpupath::engine

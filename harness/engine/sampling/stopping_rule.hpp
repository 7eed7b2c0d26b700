// When a case has been sampled enough.
#pragma once

#include <optional>
#include <vector>

#include "model/records.hpp"

namespace gpupath::engine {

/// How long one sample should last: long against the clock's step, and few enough to store.
Seconds batch_time(const Sampling& sampling);

/// Why to stop after `samples`, which took `elapsed` by the wall clock; nothing to go on.
std::optional<StopReason> stop_reason(const Sampling& sampling, const std::vector<Seconds>& samples,
                                      Seconds elapsed);

}  // namespace gpupath::engine

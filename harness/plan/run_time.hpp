// How long a plan takes.
#pragma once

#include <vector>

#include "model/plan.hpp"

namespace gpupath::plan {

/// What a run takes if no case reaches its precision early, and all links are fast.
Seconds estimate_time(const Plan& plan, const std::vector<Launch>& launches);

}  // namespace gpupath::plan

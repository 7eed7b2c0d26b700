// Whether a run may go on where another stopped.
#pragma once

#include "model/plan.hpp"

namespace gpupath::plan {

// Each names the first difference; empty if there is none.

/// Both must be for the same cluster. Time limits may differ.
std::string plan_change(const Plan& before, const Plan& now);

/// Of the hosts that are in both.
std::string cluster_change(const Cluster& before, const Cluster& now);

}  // namespace gpupath::plan

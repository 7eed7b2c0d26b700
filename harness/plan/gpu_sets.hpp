// The sets of GPUs that a test's words stand for on one node.
#pragma once

#include "config/config.hpp"
#include "plan/rank_assignment.hpp"

namespace gpupath::plan {

using GpuSet = std::vector<unsigned>;

/// Each is ascending, as `available` must be.
std::vector<GpuSet> gpu_sets(const GpuChoice& choice, Fill fill, const Node& node,
                             const GpuSet& available);

/// The participants of each case of a pattern: the source, or the hub, comes first.
std::vector<GpuSet> peer_sets(PeerPattern pattern, const GpuSet& gpus);

}  // namespace gpupath::plan

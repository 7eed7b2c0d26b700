// The way that gpupath's own messages take among the ranks. MPI's collectives would send from any
// rank to any other, which hangs on a fabric whose rails do not meet.
#pragma once

#include <span>
#include <vector>

#include "model/case.hpp"

namespace gpupath {

/// For each rank, given its host, the rank above it; rank 0 is the root, and its own. Only the
/// first rank of each host talks to other hosts, and not to those that are `unreachable` from it,
/// unless there is no other way.
std::vector<std::size_t> control_tree(std::span<const std::size_t> hosts,
                                      std::span<const Link> unreachable = {});

}  // namespace gpupath

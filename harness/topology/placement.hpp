// Which cores, memory, GPU and NIC each rank gets.
#pragma once

#include <vector>

#include "model/hardware/node.hpp"
#include "model/messages.hpp"

namespace gpupath::topology {

/// One for each usable GPU, else one for each NUMA domain, and at least two.
std::size_t natural_rank_count(const Node& node);

/// Ranks take the usable GPUs in turn, or the NUMA domains when there is none, and divide the
/// cores next to them. They share CPUs only when the node allows fewer CPUs than `count`.
std::vector<Rank> place_ranks(const Node& node, std::size_t count);

/// The natural ranks of every node.
Cluster place_cluster(std::vector<Node> nodes);

/// The cluster of ranks that placed themselves, from their reports in the order of MPI ranks.
Cluster assemble_cluster(const std::vector<RankReport>& reports);

}  // namespace gpupath::topology

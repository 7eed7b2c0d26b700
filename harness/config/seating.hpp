// Which ranks take part in a test's cases.
#pragma once

#include <string>
#include <vector>

#include "config/config.hpp"
#include "core/node.hpp"

namespace gpupath::config {

struct Seating {
  std::vector<Participant> participants;
  std::optional<PairSettings> pair = {};
  /// Why the cases cannot run here; empty if they can.
  std::string obstacle = {};
  std::optional<LocalSettings> local = {};
};

/// For each pattern. A plain pair is the first two ranks of a node, or the first rank of two.
std::vector<Seating> seat_pairs(const Cluster& cluster, const Test& test);

/// On every host: each chosen set of GPUs, or the cores of each NUMA node.
std::vector<Seating> seat_local(const Cluster& cluster, const Test& test);

/// Positions in a cluster's lists.
using Indexes = std::vector<std::size_t>;

inline std::vector<Indexes> ranks_by_node(const Cluster& cluster) {
  std::vector<Indexes> ranks(cluster.nodes.size());
  for (std::size_t i = 0; i < cluster.ranks.size(); ++i) ranks[cluster.ranks[i].node].push_back(i);
  return ranks;
}

/// The reason to skip a GPU case on this node.
inline std::string no_gpu(const Node& node) {
  auto why = node.cuda_problem;
  if (why.empty() && !node.gpus.empty()) why = node.gpus.front().unusable;
  return "no usable GPU on " + node.name + (why.empty() ? "" : ": ") + why;
}

}  // namespace gpupath::config

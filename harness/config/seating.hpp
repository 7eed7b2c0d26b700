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
};

/// Inside a node: its first two ranks. Between nodes: the first rank of each, from the first host
/// to every other, unless the test names hosts.
std::vector<Seating> seat_pairs(const Cluster& cluster, const Test& test);

/// On every host, the ranks of each chosen set of GPUs.
std::vector<Seating> seat_gpu_sets(const Cluster& cluster, const Test& test);

}  // namespace gpupath::config

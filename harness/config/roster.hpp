// The hosts that a test of messages names, and the ranks that each can offer.
#pragma once

#include "config/seating.hpp"

namespace gpupath::config {

/// Throws InputError for a name that is no host of the cluster.
Indexes find_hosts(const Cluster& cluster, const std::vector<Value>& names);

struct Roster {
  Roster(const Cluster& its_cluster, const Test& its_test);

  /// Positions of hosts: from the first to every other, unless the test names some. Where only one
  /// of two has a GPU and neither is named, the memory decides which sends.
  [[nodiscard]] std::vector<Link> host_pairs(MemoryPair memory) const;

  /// A host's ranks, as far as the test allows.
  [[nodiscard]] Indexes ranks_of(std::size_t host) const;
  /// Of those, one for each GPU if the memory has a use for them, else one for each NIC.
  [[nodiscard]] Indexes rails_of(std::size_t host, MemoryPair memory) const;

  [[nodiscard]] Participant participant(std::size_t rank, bool needs_gpu) const;

  /// For `links` between positions in Cluster::ranks.
  [[nodiscard]] Seating seat(PairSettings pair, const std::vector<Link>& links) const;
  [[nodiscard]] Seating refuse(const PairSettings& pair, std::string obstacle) const;

  const Cluster& cluster;
  const Test& test;
  std::vector<Indexes> ranks;
  Indexes from;
  Indexes to;
  Indexes every;
};

/// For the patterns from all pairs on.
std::vector<Seating> seat_fabric(const Roster& roster, const PairSettings& pair);

}  // namespace gpupath::config

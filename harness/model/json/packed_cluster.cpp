#include "model/json/packed_cluster.hpp"

#include <map>
#include <utility>

#include "model/json/serialization.hpp"

namespace gpupath {

PackedCluster pack(const Cluster& cluster) {
  PackedCluster packed{{}, {}, cluster.ranks};
  std::map<std::string, std::size_t> known;
  for (auto node : cluster.nodes) {
    auto& host = packed.hosts.emplace_back(PackedCluster::Host{
        std::exchange(node.name, {}), 0, std::exchange(node.available_memory, {}),
        std::exchange(node.leaf_switch, {}), node.aliases, std::exchange(node.serials, {}),
        std::exchange(node.health, {}), std::exchange(node.pod, {})});
    node.identity.clear();
    // Like machines differ by what firmware happened to reserve.
    for (auto& domain : node.numa) domain.memory.count &= ~((std::uint64_t{1} << 26U) - 1);
    host.topology = known.try_emplace(encode(node), known.size()).first->second;
    if (host.topology == packed.topologies.size()) packed.topologies.push_back(std::move(node));
  }
  return packed;
}

Cluster unpack(const PackedCluster& packed) {
  Cluster cluster{{}, packed.ranks};
  auto topologies = packed.topologies;
  std::ranges::for_each(topologies, &Node::share_devices);
  for (const auto& host : packed.hosts) {
    if (host.topology >= packed.topologies.size()) throw InputError("a host has no topology");
    auto& node = cluster.nodes.emplace_back(topologies[host.topology]);
    node.name = host.name;
    node.available_memory = host.available_memory;
    node.leaf_switch = host.leaf_switch;
    node.aliases = host.aliases;
    node.serials = host.serials;
    node.health = host.health;
    node.pod = host.pod;
  }
  for (const auto& rank : cluster.ranks) {
    const auto within = [](std::optional<unsigned> position, const auto& list) {
      return !position || *position < list.size();
    };
    if (rank.node >= cluster.nodes.size() || !within(rank.gpu, cluster.nodes[rank.node].gpus) ||
        !within(rank.nic, cluster.nodes[rank.node].nics)) {
      throw InputError("a rank names a host or device that is not there");
    }
  }
  return cluster;
}

}  // namespace gpupath

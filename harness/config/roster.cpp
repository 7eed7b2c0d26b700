#include "config/roster.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

namespace gpupath::config {

Indexes find_hosts(const Cluster& cluster, const std::vector<Value>& names) {
  Words known;
  for (const auto& node : cluster.nodes) known.push_back(node.name);
  Indexes nodes;
  for (const auto& name : names) {
    const auto node = name.parse([&](auto& word) { return find_word("host", word, known); });
    if (std::ranges::count(nodes, node) == 0) nodes.push_back(node);
  }
  return nodes;
}

Roster::Roster(const Cluster& its_cluster, const Test& its_test)
    : cluster(its_cluster),
      test(its_test),
      ranks(ranks_by_node(cluster)),
      from(find_hosts(cluster, test.from)),
      to(find_hosts(cluster, test.to)),
      every(cluster.nodes.size()) {
  std::iota(every.begin(), every.end(), 0);
}

std::vector<Link> Roster::host_pairs(MemoryPair memory) const {
  const auto fits = [&](Link hosts) {
    const auto can_hold = [&](std::size_t host, MemoryKind kind) {
      return !is_gpu_memory(kind) || cluster.ranks[ranks[host][0]].gpu;
    };
    return can_hold(hosts.from, memory.sender) && can_hold(hosts.to, memory.receiver);
  };
  const auto& receivers = to.empty() ? every : to;
  std::vector<Link> pairs;
  for (const auto sender : !from.empty() ? from : !to.empty() ? every : Indexes{0}) {
    for (const auto receiver : receivers) {
      const bool turn =
          from.empty() && to.empty() && !fits({sender, receiver}) && fits({receiver, sender});
      if (sender != receiver)
        pairs.push_back(turn ? Link{receiver, sender} : Link{sender, receiver});
    }
  }
  return pairs;
}

Indexes Roster::ranks_of(std::size_t host) const {
  auto own = ranks[host];
  if (test.ranks && *test.ranks < own.size()) own.resize(*test.ranks);
  return own;
}

Indexes Roster::rails_of(std::size_t host, MemoryPair memory) const {
  const bool by_gpu = is_gpu_memory(memory.sender) || is_gpu_memory(memory.receiver);
  std::set<unsigned> seen;
  Indexes rails;
  for (const auto index : ranks[host]) {
    const auto& rank = cluster.ranks[index];
    const auto device = by_gpu && rank.gpu ? rank.gpu : rank.nic;
    if ((!device || seen.insert(*device).second) && rails.size() < test.ranks.value_or(~0U))
      rails.push_back(index);
  }
  return rails;
}

Participant Roster::participant(std::size_t rank, bool needs_gpu) const {
  const auto& where = cluster.ranks[rank];
  return {cluster.nodes[where.node].name, rank, needs_gpu ? where.gpu : std::nullopt};
}

Seating Roster::seat(PairSettings pair, const std::vector<Link>& links) const {
  Seating seating;
  std::map<std::size_t, std::size_t> roles;
  const auto role_of = [&](std::size_t rank, MemoryKind memory) {
    const auto [entry, is_new] = roles.try_emplace(rank, roles.size());
    if (is_new) seating.participants.push_back(participant(rank, false));
    auto& who = seating.participants[entry->second];
    if (is_gpu_memory(memory)) {
      who = participant(rank, true);
      if (!who.gpu && seating.obstacle.empty())
        seating.obstacle = no_gpu(cluster.nodes[cluster.ranks[rank].node]);
    }
    return entry->second;
  };
  for (const auto link : links) {
    const Link by_role{role_of(link.from, pair.memory.sender),
                       role_of(link.to, pair.memory.receiver)};
    if (is_concurrent(pair.traffic)) pair.links.push_back(by_role);
  }
  seating.pair = std::move(pair);
  return seating;
}

Seating Roster::refuse(const PairSettings& pair, std::string obstacle) const {
  return {{participant(ranks[0][0], is_gpu_memory(pair.memory.sender))}, pair, std::move(obstacle)};
}

}  // namespace gpupath::config

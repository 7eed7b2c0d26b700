#include "plan/host_list.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "fabric/nics.hpp"
#include "model/hardware/distance.hpp"
#include "plan/congestion.hpp"

namespace gpupath::plan {

namespace {

std::string own_port_of(const Cluster& cluster, const Transport& transport, std::size_t rank) {
  const auto& where = cluster.ranks[rank];
  const auto names = fabric::choose_devices(transport, cluster.nodes[where.node], where).names;
  return names.empty() ? "" : names.front();
}

}  // namespace

Indexes find_hosts(const Cluster& cluster, const std::vector<Value>& names) {
  Words known;
  for (const auto& node : cluster.nodes) known.push_back(node.name);
  Indexes nodes;
  for (const auto& name : names) {
    const auto node = name.parse([&](const std::string& word) {
      const auto found = std::ranges::find_if(
          cluster.nodes, [&](const Node& each) { return each.is_named(word); });
      if (found == cluster.nodes.end()) throw InputError(unknown_word("host", word, known));
      return static_cast<std::size_t>(found - cluster.nodes.begin());
    });
    if (std::ranges::count(nodes, node) == 0) nodes.push_back(node);
  }
  return nodes;
}

HostList::HostList(const Cluster& its_cluster, const Test& its_test)
    : cluster(its_cluster),
      test(its_test),
      ranks(ranks_by_node(cluster)),
      from(find_hosts(cluster, test.from)),
      to(find_hosts(cluster, test.to)),
      every(measured_hosts(cluster, test)) {}

std::vector<Link> HostList::host_pairs(MemoryPair memory) const {
  const auto fits = [&](Link hosts) {
    const auto can_hold = [&](std::size_t host, MemoryKind kind) {
      return !is_gpu_memory(kind) || cluster.ranks[ranks[host][0]].gpu;
    };
    return can_hold(hosts.from, memory.sender) && can_hold(hosts.to, memory.receiver);
  };
  const auto& receivers = to.empty() ? every : to;
  std::vector<Link> pairs;
  for (const auto sender : !from.empty() ? from : !to.empty() ? every : Indexes{every.front()}) {
    for (const auto receiver : receivers) {
      const bool turn =
          from.empty() && to.empty() && !fits({sender, receiver}) && fits({receiver, sender});
      if (sender != receiver)
        pairs.push_back(turn ? Link{receiver, sender} : Link{sender, receiver});
    }
  }
  return pairs;
}

Indexes HostList::ranks_of(std::size_t host) const {
  auto own = ranks[host];
  if (test.ranks && *test.ranks < own.size()) own.resize(*test.ranks);
  return own;
}

std::vector<RailEnd> HostList::nic_ends(std::size_t host, const Transport& transport) const {
  const auto& node = cluster.nodes[host];
  struct Driver {
    std::size_t rank;
    PciLocation home;
    std::string own_port;
    /// With its own NIC from the start, since it will get that too.
    std::size_t load = 1;
  };
  std::vector<Driver> drivers;
  for (const auto index : ranks[host]) {
    drivers.push_back(
        {index, home_of(node, cluster.ranks[index]), own_port_of(cluster, transport, index)});
  }
  std::vector<RailEnd> ends;
  for (const auto position : fabric::working_nics(node, transport)) {
    const auto& nic = node.nics[position];
    const auto port = port_name(nic);
    std::vector<std::tuple<bool, std::size_t, std::size_t>> costs;
    costs.reserve(drivers.size());
    for (const auto& each : drivers)
      costs.emplace_back(each.own_port != port, remoteness_between(each.home, nic.pci), each.load);
    auto& best = drivers.begin()[std::ranges::min_element(costs) - costs.begin()];
    if (best.own_port != port) ++best.load;
    ends.push_back({nic.rail.value_or(0), best.rank, {port}});
  }
  std::ranges::sort(ends, {}, &RailEnd::rail);
  return ends;
}

std::vector<RailEnd> HostList::rails_of(std::size_t host, const MessageSettings& pair) const {
  const auto& transport = pair.transport;
  const bool pinned = fabric::follows_rails(transport, cluster.nodes[host]);
  const bool concurrent = is_concurrent(pair.pattern);
  const auto nics = nic_ends(host, transport);
  std::vector<RailEnd> rails;
  std::set<std::optional<unsigned>> gpus;
  if ((is_gpu_memory(pair.memory.sender) || is_gpu_memory(pair.memory.receiver)) &&
      cluster.ranks[ranks[host][0]].gpu) {
    for (const auto rank : ranks[host]) {
      if (gpus.insert(cluster.ranks[rank].gpu).second)
        rails.push_back({static_cast<unsigned>(rails.size()), rank});
    }
  } else if (!nics.empty() && (pinned || concurrent)) {
    rails = nics;
  } else {
    // One NIC is one rail. Flows at once may still share it, where the test asks for more ranks.
    for (const auto rank : concurrent&& test.ranks ? ranks[host] : Indexes{ranks[host][0]})
      rails.push_back({static_cast<unsigned>(rails.size()), rank});
  }
  rails.resize(std::min<std::size_t>(rails.size(), test.ranks.value_or(~0U)));

  for (auto& end : rails) {
    // At once, a rank drives all of its NICs.
    if (concurrent) end.ports.clear();
    for (const auto& nic : nics) {
      if (concurrent && nic.rank == end.rank) end.ports.push_back(nic.ports.front());
    }
    if (!pinned || end.ports == Words{own_port_of(cluster, transport, end.rank)}) end.ports.clear();
  }
  return rails;
}

void join_subnet(const Cluster& cluster, const Transport& transport, Participant& who,
                 const Participant& other) {
  const auto node_of = [&](const Participant& each) -> const Node& {
    return cluster.nodes[cluster.ranks[each.rank].node];
  };
  const auto subnet_of = [&](const Participant& each) {
    const auto* nic = fabric::find_nic(
        node_of(each),
        each.ports.empty() ? own_port_of(cluster, transport, each.rank) : each.ports.front());
    return nic != nullptr ? nic->subnet : "";
  };
  const auto wanted = subnet_of(other);
  const auto& node = node_of(who);
  if (wanted.empty() || subnet_of(who) == wanted || !fabric::follows_rails(transport, node)) return;
  for (const auto nic : fabric::working_nics(node, transport)) {
    if (node.nics[nic].subnet == wanted && subnet_of(who) != wanted)
      who.ports = {port_name(node.nics[nic])};
  }
}

Participant HostList::participant(std::size_t rank, bool needs_gpu) const {
  const auto& where = cluster.ranks[rank];
  return {cluster.nodes[where.node].name, rank, needs_gpu ? where.gpu : std::nullopt};
}

RankAssignment HostList::assign(MessageSettings pair, const std::vector<Link>& links) const {
  RankAssignment assignment;
  std::map<std::size_t, std::size_t> roles;
  const auto role_of = [&](std::size_t rank, MemoryKind memory) {
    const auto [entry, is_new] = roles.try_emplace(rank, roles.size());
    if (is_new) assignment.participants.push_back(participant(rank, false));
    auto& who = assignment.participants[entry->second];
    if (is_gpu_memory(memory)) {
      who = participant(rank, true);
      if (!who.gpu && assignment.obstacle.empty())
        assignment.obstacle = no_gpu(cluster.nodes[cluster.ranks[rank].node]);
    }
    return entry->second;
  };
  for (const auto link : links) {
    const Link by_role{role_of(link.from, pair.memory.sender),
                       role_of(link.to, pair.memory.receiver)};
    if (is_concurrent(pair.pattern)) pair.links.push_back(by_role);
  }
  if (auto& ends = assignment.participants;
      pair.pattern == Pattern::pair && pair.scope == Scope::inter_node) {
    join_subnet(cluster, pair.transport, ends[1], ends[0]);
    join_subnet(cluster, pair.transport, ends[0], ends[1]);
  }
  assignment.kind = std::move(pair);
  return assignment;
}

RankAssignment HostList::refuse(const MessageSettings& pair, std::string obstacle) const {
  return {{participant(ranks[0][0], is_gpu_memory(pair.memory.sender))}, pair, std::move(obstacle)};
}

}  // namespace gpupath::plan

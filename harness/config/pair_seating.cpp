#include <fmt/format.h>

#include <algorithm>

#include "config/roster.hpp"
#include "transport/nics.hpp"
#include "transport/settings.hpp"

namespace gpupath::config {
namespace {

Scope default_scope(const Roster& roster, RequestedPath path, Traffic traffic) {
  if (traffic != Traffic::pair && traffic != Traffic::multi_pair) return Scope::inter_node;
  const bool one_host =
      roster.every.size() == 1 || (roster.from.size() == 1 && roster.from == roster.to);
  return one_host || transport::is_intra_node_only(path) ? Scope::intra_node : Scope::inter_node;
}

/// Many pairs go from the first half of a host's ranks to the second, as in osu_mbw_mr.
Seating seat_inside(const Roster& roster, const PairSettings& pair, std::size_t host) {
  const auto ranks = pair.traffic == Traffic::pair ? roster.ranks[host] : roster.ranks_of(host);
  if (ranks.size() < 2) {
    return {{roster.participant(ranks[0], is_gpu_memory(pair.memory.sender))},
            pair,
            fmt::format("intra-node needs two ranks on {}, and this launch has one",
                        roster.cluster.nodes[host].name)};
  }
  const auto half = pair.traffic == Traffic::pair ? 1 : ranks.size() / 2;
  std::vector<Link> links;
  for (std::size_t i = 0; i < half; ++i) links.push_back({ranks[i], ranks[half + i]});
  return roster.seat(pair, links);
}

/// Each rank of the host under test over the transport's NIC, with the partner's rank that is next
/// to its own end of that rail. The host under test is the sender, unless only the receiver has
/// GPU memory.
void seat_gpus_on_nic(const Roster& roster, const PairSettings& pair, Link hosts,
                      std::vector<Seating>& seatings) {
  const bool receives = !is_gpu_memory(pair.memory.sender) && is_gpu_memory(pair.memory.receiver);
  const auto partner = receives ? hosts.from : hosts.to;
  const auto& node = roster.cluster.nodes[partner];
  const auto& candidates = roster.ranks[partner];
  const auto near = std::ranges::find_if(candidates, [&](std::size_t index) {
    const auto& rank = roster.cluster.ranks[index];
    const auto devices = transport::choose_devices(pair.transport, node, rank).names;
    return rank.nic && !devices.empty() &&
           devices.front().starts_with(node.nics[*rank.nic].name + ":");
  });
  const auto other = near != candidates.end() ? *near : candidates.front();
  for (const auto rank : roster.ranks_of(receives ? hosts.to : hosts.from)) {
    seatings.push_back(roster.seat(pair, {receives ? Link{other, rank} : Link{rank, other}}));
  }
}

std::vector<Seating> seat_pattern(const Roster& roster, const PairSettings& pair) {
  std::vector<Seating> seatings;
  if (pair.scope == Scope::intra_node) {
    if (pair.traffic != Traffic::pair && pair.traffic != Traffic::multi_pair) {
      return {roster.refuse(
          pair, name_of(pair.traffic) + " is a pattern between hosts, so it cannot be intra-node")};
    }
    for (const auto host : !roster.from.empty() ? roster.from
                           : !roster.to.empty() ? roster.to
                                                : roster.every) {
      seatings.push_back(seat_inside(roster, pair, host));
    }
    return seatings;
  }
  if (pair.traffic > Traffic::gpu_nic) return seat_fabric(roster, pair);
  for (const auto hosts : roster.host_pairs(pair.memory)) {
    if (pair.traffic == Traffic::gpu_nic) {
      seat_gpus_on_nic(roster, pair, hosts, seatings);
    } else {
      seatings.push_back(
          roster.seat(pair, {{roster.ranks[hosts.from][0], roster.ranks[hosts.to][0]}}));
    }
  }
  return seatings;
}

std::vector<Transport> transports_for(const Cluster& cluster, const Test& test, Traffic traffic) {
  std::vector<Transport> all;
  for (auto each : test.transports) {
    std::size_t nics = 0;
    for (const auto& node : cluster.nodes) nics = std::max(nics, transport::rail_count(node, each));
    if (traffic == Traffic::gpu_nic && !each.options.nic && each.path != RequestedPath::tcp)
      each.options.nic = "each";
    for (auto& one : transport::for_each_nic(each, nics)) all.push_back(std::move(one));
  }
  return all;
}

}  // namespace

std::vector<Seating> seat_pairs(const Cluster& cluster, const Test& test) {
  const Roster roster(cluster, test);
  std::vector<Seating> seatings;
  const auto add = [&](const PairSettings& pair) {
    auto more = seat_pattern(roster, pair);
    if (more.empty())
      more.push_back(roster.refuse(pair, "inter-node needs two hosts; name them with --hosts"));
    std::ranges::move(more, std::back_inserter(seatings));
  };
  for (const auto traffic : test.patterns) {
    for (const auto& transport : transports_for(cluster, test, traffic)) {
      const auto scopes = test.scopes.empty()
                              ? std::vector{default_scope(roster, transport.path, traffic)}
                              : test.scopes;
      for (const auto scope : scopes) {
        for (const auto memory : test.memory)
          add({memory, transport, scope, traffic, test.benchmark.exchange.two_way});
      }
    }
  }
  return seatings;
}

}  // namespace gpupath::config

// Patterns over many ranks. Rail k of one host always meets rail k of another.
#include <algorithm>
#include <bit>
#include <map>

#include "plan/host_list.hpp"

namespace gpupath::plan {
namespace {

void join_in_order(const Indexes& senders, const Indexes& receivers, std::vector<Link>& links) {
  for (std::size_t i = 0; i < std::min(senders.size(), receivers.size()); ++i)
    links.push_back({senders[i], receivers[i]});
}

/// Those that the test names on either side, else all.
Indexes named_hosts(const HostList& host_list) {
  auto hosts = host_list.from;
  for (const auto host : host_list.to) {
    if (std::ranges::count(hosts, host) == 0) hosts.push_back(host);
  }
  return hosts.empty() ? host_list.every : hosts;
}

/// Each holds all ends of one rail; the planner makes an AllPairs of it.
std::vector<RankAssignment> assign_all_pairs(const HostList& host_list, MessageSettings pair) {
  const bool needs_gpu = is_gpu_memory(pair.memory.sender) || is_gpu_memory(pair.memory.receiver);
  std::vector<RankAssignment> assignments;
  for (const auto host : named_hosts(host_list)) {
    for (const auto& end : host_list.rails_of(host, pair)) {
      for (; assignments.size() <= end.rail; assignments.push_back({{}, pair}))
        pair.rail = static_cast<unsigned>(assignments.size());
      auto& ends = assignments[end.rail].participants;
      ends.push_back(host_list.participant(end.rank, needs_gpu));
      ends.back().ports = end.ports;
      if (needs_gpu) join_subnet(host_list.cluster, pair.transport, ends.back(), ends.front());
    }
  }
  std::erase_if(assignments, [](const RankAssignment& assignment) {
    return assignment.participants.size() < 2;
  });
  return assignments;
}

std::vector<RankAssignment> assign_ring_or_bisection(const HostList& host_list,
                                                     const MessageSettings& pair) {
  const auto hosts = named_hosts(host_list);
  std::vector<Link> links;
  std::map<std::size_t, Words> ports;
  const auto join_hosts = [&](std::size_t from, std::size_t to) {
    if (from == to) return;
    const auto receivers = host_list.rails_of(to, pair);
    const auto before = std::ssize(links);
    for (const auto& sender : host_list.rails_of(from, pair)) {
      const auto receiver = std::ranges::find(receivers, sender.rail, &RailEnd::rail);
      if (receiver == receivers.end()) continue;
      const Link link{sender.rank, receiver->rank};
      if (std::find(links.begin() + before, links.end(), link) == links.end())
        links.push_back(link);
      ports.insert({{sender.rank, sender.ports}, {receiver->rank, receiver->ports}});
    }
  };
  if (pair.pattern == Pattern::ring) {
    for (std::size_t i = 0; i < hosts.size(); ++i)
      join_hosts(hosts[i], hosts[(i + 1) % hosts.size()]);
  } else if (!host_list.from.empty() && !host_list.to.empty()) {
    for (std::size_t i = 0; i < std::min(host_list.from.size(), host_list.to.size()); ++i)
      join_hosts(host_list.from[i], host_list.to[i]);
  } else {
    for (std::size_t i = 0; i < hosts.size() / 2; ++i)
      join_hosts(hosts[i], hosts[i + (hosts.size() + 1) / 2]);
  }
  if (links.empty()) return {};
  auto assignment = host_list.assign(pair, links);
  for (auto& who : assignment.participants) who.ports = ports[who.rank];
  return {assignment};
}

/// One rank of every host before a second of any.
Indexes spokes_of(const HostList& host_list, const Indexes& hosts, const MessageSettings& pair) {
  Indexes spokes;
  for (std::size_t rail = 0, before = 1;
       rail < host_list.test.ranks.value_or(1) && spokes.size() != before; ++rail) {
    before = spokes.size();
    for (const auto host : hosts) {
      const auto rails = host_list.rails_of(host, pair);
      Indexes ranks;
      for (const auto& end : rails) {
        if (std::ranges::count(ranks, end.rank) == 0) ranks.push_back(end.rank);
      }
      if (rail < ranks.size()) spokes.push_back(ranks[rail]);
    }
  }
  return spokes;
}

/// With 1, 2, .. 8 spokes, then twice as many each time, then all.
std::vector<RankAssignment> assign_stars(const HostList& host_list, const MessageSettings& pair) {
  const bool inward = pair.pattern == Pattern::incast;
  auto hubs = inward ? host_list.to : host_list.from;
  const auto& named = inward ? host_list.from : host_list.to;
  const auto free = std::ranges::find_if(
      host_list.every, [&](std::size_t host) { return std::ranges::count(named, host) == 0; });
  if (hubs.empty() && free != host_list.every.end()) hubs = {*free};

  std::vector<RankAssignment> assignments;
  for (const auto hub : hubs) {
    auto others = named.empty() ? host_list.every : named;
    std::erase(others, hub);
    const auto spokes = spokes_of(host_list, others, pair);
    const auto centre = host_list.ranks[hub][0];
    std::vector<Link> links;
    for (const auto spoke : spokes) {
      links.push_back(inward ? Link{spoke, centre} : Link{centre, spoke});
      const auto count = links.size();
      if (count <= 8 || std::has_single_bit(count) || count == spokes.size())
        assignments.push_back(host_list.assign(pair, links));
    }
  }
  return assignments;
}

}  // namespace

std::vector<RankAssignment> assign_fabric_pattern(const HostList& host_list,
                                                  const MessageSettings& pair) {
  if (pair.pattern == Pattern::all_pairs) return assign_all_pairs(host_list, pair);
  if (pair.pattern == Pattern::incast || pair.pattern == Pattern::fan_out)
    return assign_stars(host_list, pair);
  if (pair.pattern != Pattern::multi_pair) return assign_ring_or_bisection(host_list, pair);
  std::vector<RankAssignment> assignments;
  for (const auto hosts : host_list.host_pairs(pair.memory)) {
    std::vector<Link> links;
    join_in_order(host_list.ranks_of(hosts.from), host_list.ranks_of(hosts.to), links);
    assignments.push_back(host_list.assign(pair, links));
  }
  return assignments;
}

}  // namespace gpupath::plan

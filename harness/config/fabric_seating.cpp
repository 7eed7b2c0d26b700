// Patterns over many ranks. Rail k of one host always meets rail k of another.
#include <algorithm>
#include <bit>
#include <map>

#include "config/roster.hpp"

namespace gpupath::config {
namespace {

void match(const Indexes& senders, const Indexes& receivers, std::vector<Link>& links) {
  for (std::size_t i = 0; i < std::min(senders.size(), receivers.size()); ++i)
    links.push_back({senders[i], receivers[i]});
}

/// Those that the test names on either side, else all.
Indexes named_hosts(const Roster& roster) {
  auto hosts = roster.from;
  for (const auto host : roster.to) {
    if (std::ranges::count(hosts, host) == 0) hosts.push_back(host);
  }
  return hosts.empty() ? roster.every : hosts;
}

/// Each holds all players of one rail; the planner makes a Tournament of it.
std::vector<Seating> seat_all_pairs(const Roster& roster, PairSettings pair) {
  const bool needs_gpu = is_gpu_memory(pair.memory.sender) || is_gpu_memory(pair.memory.receiver);
  std::vector<Seating> seatings;
  for (const auto host : named_hosts(roster)) {
    for (const auto& end : roster.rails_of(host, pair)) {
      for (; seatings.size() <= end.rail; seatings.push_back({{}, pair}))
        pair.rail = static_cast<unsigned>(seatings.size());
      auto& players = seatings[end.rail].participants;
      players.push_back(roster.participant(end.rank, needs_gpu));
      players.back().ports = end.ports;
      if (needs_gpu) join_subnet(roster.cluster, pair.transport, players.back(), players.front());
    }
  }
  std::erase_if(seatings, [](const Seating& seating) { return seating.participants.size() < 2; });
  return seatings;
}

std::vector<Seating> seat_ring_or_bisection(const Roster& roster, const PairSettings& pair) {
  const auto hosts = named_hosts(roster);
  std::vector<Link> links;
  std::map<std::size_t, Words> ports;
  const auto join_hosts = [&](std::size_t from, std::size_t to) {
    if (from == to) return;
    const auto receivers = roster.rails_of(to, pair);
    const auto before = std::ssize(links);
    for (const auto& sender : roster.rails_of(from, pair)) {
      const auto receiver = std::ranges::find(receivers, sender.rail, &RailEnd::rail);
      if (receiver == receivers.end()) continue;
      const Link link{sender.rank, receiver->rank};
      if (std::find(links.begin() + before, links.end(), link) == links.end())
        links.push_back(link);
      ports.insert({{sender.rank, sender.ports}, {receiver->rank, receiver->ports}});
    }
  };
  if (pair.traffic == Traffic::ring) {
    for (std::size_t i = 0; i < hosts.size(); ++i)
      join_hosts(hosts[i], hosts[(i + 1) % hosts.size()]);
  } else if (!roster.from.empty() && !roster.to.empty()) {
    for (std::size_t i = 0; i < std::min(roster.from.size(), roster.to.size()); ++i)
      join_hosts(roster.from[i], roster.to[i]);
  } else {
    for (std::size_t i = 0; i < hosts.size() / 2; ++i)
      join_hosts(hosts[i], hosts[i + (hosts.size() + 1) / 2]);
  }
  if (links.empty()) return {};
  auto seating = roster.seat(pair, links);
  for (auto& who : seating.participants) who.ports = ports[who.rank];
  return {seating};
}

/// One rank of every host before a second of any.
Indexes spokes_of(const Roster& roster, const Indexes& hosts, const PairSettings& pair) {
  Indexes spokes;
  for (std::size_t rail = 0, before = 1;
       rail < roster.test.ranks.value_or(1) && spokes.size() != before; ++rail) {
    before = spokes.size();
    for (const auto host : hosts) {
      const auto rails = roster.rails_of(host, pair);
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
std::vector<Seating> seat_stars(const Roster& roster, const PairSettings& pair) {
  const bool inward = pair.traffic == Traffic::incast;
  auto hubs = inward ? roster.to : roster.from;
  const auto& named = inward ? roster.from : roster.to;
  const auto free = std::ranges::find_if(
      roster.every, [&](std::size_t host) { return std::ranges::count(named, host) == 0; });
  if (hubs.empty() && free != roster.every.end()) hubs = {*free};

  std::vector<Seating> seatings;
  for (const auto hub : hubs) {
    auto others = named.empty() ? roster.every : named;
    std::erase(others, hub);
    const auto spokes = spokes_of(roster, others, pair);
    const auto centre = roster.ranks[hub][0];
    std::vector<Link> links;
    for (const auto spoke : spokes) {
      links.push_back(inward ? Link{spoke, centre} : Link{centre, spoke});
      const auto count = links.size();
      if (count <= 8 || std::has_single_bit(count) || count == spokes.size())
        seatings.push_back(roster.seat(pair, links));
    }
  }
  return seatings;
}

}  // namespace

std::vector<Seating> seat_fabric(const Roster& roster, const PairSettings& pair) {
  if (pair.traffic == Traffic::all_pairs) return seat_all_pairs(roster, pair);
  if (pair.traffic == Traffic::incast || pair.traffic == Traffic::fan_out)
    return seat_stars(roster, pair);
  if (pair.traffic != Traffic::multi_pair) return seat_ring_or_bisection(roster, pair);
  std::vector<Seating> seatings;
  for (const auto hosts : roster.host_pairs(pair.memory)) {
    std::vector<Link> links;
    match(roster.ranks_of(hosts.from), roster.ranks_of(hosts.to), links);
    seatings.push_back(roster.seat(pair, links));
  }
  return seatings;
}

}  // namespace gpupath::config

#include "plan/screening.hpp"

#include <algorithm>

#include "benchmarks/registry.hpp"
#include "model/like_hosts.hpp"
#include "model/shares.hpp"
#include "plan/launches.hpp"

namespace gpupath::plan {
namespace {

using Hosts = std::vector<std::uint32_t>;
using HostPairs = std::vector<std::array<std::uint32_t, 2>>;

/// Returns the one that is left over, if any.
Hosts pair_neighbours(const Hosts& hosts, HostPairs& pairs) {
  for (std::size_t i = 0; i + 1 < hosts.size(); i += 2) pairs.push_back({hosts[i], hosts[i + 1]});
  return {hosts.end() - std::ssize(hosts) % 2, hosts.end()};
}

void pair_like_hosts(const Hosts& hosts, const Cluster& cluster, HostPairs& pairs) {
  if (hosts.size() == 3) {
    // One normal pair does not show what is usual.
    return append(pairs, {{hosts[0], hosts[1]}, {hosts[1], hosts[2]}, {hosts[0], hosts[2]}});
  }
  std::map<std::string, Hosts> leaves;
  for (const auto host : hosts) leaves[cluster.nodes[host].leaf_switch].push_back(host);
  Hosts crossing;
  Hosts left;
  for (auto& [name, own] : leaves) {
    for (int i = 0; i < 2 && leaves.size() > 1 && !name.empty() && !own.empty(); ++i) {
      crossing.push_back(own.back());
      own.pop_back();
    }
    append(left, pair_neighbours(own, pairs));
  }
  // So that each leaf meets the one before it and the one after.
  if (!crossing.empty()) std::rotate(crossing.begin(), crossing.begin() + 1, crossing.end());
  append(left, pair_neighbours(crossing, pairs));
  for (const auto odd : pair_neighbours(left, pairs))
    pairs.push_back({odd == hosts.front() ? hosts.back() : hosts.front(), odd});
}

HostPairs screening_pairs(const Case& all, const Hosts& hosts, const Cluster& cluster) {
  auto example = all;
  example.participants.resize(1);
  std::map<HostKind, Hosts> kinds;
  for (const auto host : hosts) kinds[kind_of(cluster.nodes[host], example)].push_back(host);
  HostPairs pairs;
  for (const auto& [kind, own] : kinds) {
    if (own.size() > 1) {
      pair_like_hosts(own, cluster, pairs);
      continue;
    }
    // The only host of its kind takes a partner with another CPU. Another NIC may be on another
    // fabric.
    const auto other = std::ranges::max_element(kinds, {}, [&, &lone = kind](const auto& entry) {
      const auto& its = entry.first;
      return its.nic == lone.nic && its.cpu + its.gpu != lone.cpu + lone.gpu ? entry.second.size()
                                                                             : 0;
    });
    const std::array pair{other->second.back(), own.front()};
    if (other->first.nic == kind.nic && pair[0] != pair[1] &&
        std::ranges::count(pairs, std::array{pair[1], pair[0]}) == 0)
      pairs.push_back(pair);
  }
  return pairs;
}

}  // namespace

FreeTest::FreeTest(const Case& all, const Cluster& cluster) : bare_(all) {
  for (const auto& who : std::exchange(bare_.participants, {})) {
    const auto host = static_cast<std::uint32_t>(cluster.ranks[who.rank].node);
    if (ranks_[host].empty()) hosts_.push_back(host);
    ranks_[host].push_back(who);
  }
}

Case FreeTest::on(std::span<const std::uint32_t> hosts) const {
  auto subject = bare_;
  for (const auto host : hosts) append(subject.participants, ranks_.at(host));
  if (!subject.collective()) return AllPairs{std::move(subject)}.between({0, 1});
  std::ranges::sort(subject.participants, {}, &Participant::rank);
  const auto& collective = benchmarks::collective_of(subject);
  complete(*subject.collective(), collective, subject.participants.size());
  subject.size = rounded_size(collective, subject);
  return subject;
}

std::vector<Batch> screening_steps(const Launch& launch, const Cluster& cluster) {
  std::vector<Case> cases;
  const auto screen = [&](const Case& all) {
    const FreeTest test(all, cluster);
    for (const auto& pair : screening_pairs(all, test.hosts(), cluster)) {
      cases.push_back(test.on(pair));
      if (all.messages()) cases.push_back(test.on(std::array{pair[1], pair[0]}));
    }
  };
  std::ranges::for_each(launch.all_pairs_tests, screen, &AllPairs::all);
  if (!launch.cases.empty() && launch.cases.front().collective()) screen(launch.cases.front());
  for (auto& each : cases) each.round = 1;
  return in_steps(std::move(cases));
}

}  // namespace gpupath::plan

#include "core/tournament.hpp"

#include <algorithm>

namespace gpupath {
namespace {

std::size_t legs_per_round(const PairSettings& pair) {
  return pair.two_way && pair.memory.sender == pair.memory.receiver ? 1 : 2;
}

}  // namespace

std::size_t round_count(std::size_t players) {
  return players < 2 ? 0 : players - 1 + players % 2;
}

std::vector<Link> pairings(std::size_t players, std::size_t round) {
  const auto circle = round_count(players);
  std::vector<Link> links;
  // The one in the middle of the circle, if there is one, plays whoever would sit out.
  if (players > circle) links.push_back({round, circle});
  for (std::size_t step = 1; step <= circle / 2; ++step) {
    const auto ahead = (round + step) % circle;
    const auto behind = (round + circle - step) % circle;
    links.push_back({std::min(ahead, behind), std::max(ahead, behind)});
  }
  return links;
}

std::size_t Tournament::leg_count() const {
  const auto rounds = round_count(all.participants.size());
  return std::min(rounds, most_rounds.value_or(rounds)) * legs_per_round(*all.pair);
}

std::vector<Link> Tournament::links(std::size_t index) const {
  const auto players = all.participants.size();
  const auto legs = legs_per_round(*all.pair);
  auto links = pairings(players, index / legs * round_count(players) / (leg_count() / legs));
  for (auto& link : links) {
    if (index % legs == 1) std::swap(link.from, link.to);
  }
  return links;
}

std::vector<Case> Tournament::leg(std::size_t index) const {
  std::vector<Case> cases;
  for (const auto link : links(index)) cases.push_back(between(link));
  return cases;
}

Case Tournament::between(Link players) const {
  Case subject{all.benchmark,
               all.metric,
               all.size,
               all.parameters,
               all.pair,
               std::nullopt,
               {all.participants[players.from], all.participants[players.to]},
               all.sampling,
               all.time_limit,
               all.expect};
  for (const std::size_t role : {0U, 1U}) {
    if (!is_gpu_memory(all.pair->memory_of(role))) subject.participants[role].gpu.reset();
  }
  return subject;
}

}  // namespace gpupath

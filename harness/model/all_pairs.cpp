#include "model/all_pairs.hpp"

#include <algorithm>

namespace gpupath {
namespace {

std::size_t steps_per_round(const MessageSettings& pair) {
  return pair.two_way && pair.memory.sender == pair.memory.receiver ? 1 : 2;
}

}  // namespace

std::size_t round_count(std::size_t ends) {
  return ends < 2 ? 0 : ends - 1 + ends % 2;
}

std::vector<Link> pairings(std::size_t ends, std::size_t round) {
  const auto circle = round_count(ends);
  std::vector<Link> links;
  // The one in the middle of the circle, if there is one, is paired with the one left over.
  if (ends > circle) links.push_back({round, circle});
  for (std::size_t step = 1; step <= circle / 2; ++step) {
    const auto ahead = (round + step) % circle;
    const auto behind = (round + circle - step) % circle;
    links.push_back({std::min(ahead, behind), std::max(ahead, behind)});
  }
  return links;
}

std::size_t AllPairs::step_count() const {
  const auto rounds = round_count(all.participants.size());
  return std::min(rounds, most_rounds.value_or(rounds)) * steps_per_round(*all.messages());
}

std::vector<Link> AllPairs::links(std::size_t index) const {
  const auto ends = all.participants.size();
  const auto steps = steps_per_round(*all.messages());
  auto links = pairings(ends, index / steps * round_count(ends) / (step_count() / steps));
  for (auto& link : links) {
    if (index % steps == 1) std::swap(link.from, link.to);
  }
  return links;
}

std::vector<Case> AllPairs::step(std::size_t index) const {
  std::vector<Case> cases;
  for (const auto link : links(index)) cases.push_back(between(link));
  return cases;
}

Case AllPairs::between(Link ends) const {
  Case subject{
      all.benchmark,  all.metric,     all.size,
      all.parameters, all.kind,       {all.participants[ends.from], all.participants[ends.to]},
      all.sampling,   all.time_limit, all.expect};
  for (const std::size_t role : {0U, 1U}) {
    if (!is_gpu_memory(all.messages()->memory_of(role))) subject.participants[role].gpu.reset();
  }
  return subject;
}

}  // namespace gpupath

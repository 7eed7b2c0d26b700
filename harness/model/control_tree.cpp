#include "model/control_tree.hpp"

#include <algorithm>
#include <deque>
#include <map>

namespace gpupath {

std::vector<std::size_t> control_tree(std::span<const std::size_t> hosts,
                                      std::span<const Link> unreachable) {
  constexpr std::size_t branches = 8;
  std::vector<std::size_t> parents(hosts.size());
  std::map<std::size_t, std::size_t> first_ranks;
  std::deque<std::size_t> waiting;
  for (std::size_t rank = 0; rank < hosts.size(); ++rank) {
    const auto [first, is_new] = first_ranks.try_emplace(hosts[rank], rank);
    parents[rank] = is_new ? 0 : first->second;
    if (is_new && rank > 0) waiting.push_back(rank);
  }

  std::vector<std::size_t> placed{0};
  for (std::size_t misses = 0; misses < waiting.size(); waiting.pop_front()) {
    const auto rank = waiting.front();
    const auto can_reach = [&](std::size_t other) {
      return std::ranges::none_of(unreachable, [&](Link link) {
        return link == Link{hosts[rank], hosts[other]} || link == Link{hosts[other], hosts[rank]};
      });
    };
    const auto usual = placed[(placed.size() - 1) / branches];
    const auto other = std::ranges::find_if(placed, can_reach);
    if (other == placed.end()) {
      waiting.push_back(rank);  // A host that is placed later may reach it.
      ++misses;
      continue;
    }
    parents[rank] = can_reach(usual) ? usual : *other;
    placed.push_back(rank);
    misses = 0;
  }
  return parents;
}

}  // namespace gpupath

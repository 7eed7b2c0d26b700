// All pairs of some hosts, in rounds of disjoint pairs. The cases are made as they are needed,
// since there can be a hundred million.
#pragma once

#include "core/case.hpp"

namespace gpupath {

/// One less than the players, or as many if they are odd.
std::size_t round_count(std::size_t players);

/// By the circle method: over all rounds, every two players meet once.
std::vector<Link> pairings(std::size_t players, std::size_t round);

/// A pair is slow below this part of the figure that the best quarter of its tournament reach.
constexpr double slow_pair_threshold = 0.8;

struct Tournament {
  /// With one participant for each host.
  Case all;
  /// Fewer than all rounds make it a sample, in which every host still takes part.
  std::optional<std::size_t> most_rounds = {};

  /// A round has two legs where the direction matters.
  [[nodiscard]] std::size_t leg_count() const;
  /// The players that meet in a leg, and their cases, which run at once.
  [[nodiscard]] std::vector<Link> links(std::size_t index) const;
  [[nodiscard]] std::vector<Case> leg(std::size_t index) const;
  [[nodiscard]] std::size_t case_count() const {
    return leg_count() * (all.participants.size() / 2);
  }
  [[nodiscard]] Case between(Link players) const;
};

}  // namespace gpupath

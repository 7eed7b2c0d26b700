// All pairs of some hosts, in rounds of disjoint pairs. The cases are made as they are needed,
// since there can be a hundred million.
#pragma once

#include "model/case.hpp"

namespace gpupath {

/// One less than the ends, or as many if their number is odd.
std::size_t round_count(std::size_t ends);

/// By the circle method: over all rounds, every two ends are paired once.
std::vector<Link> pairings(std::size_t ends, std::size_t round);

struct AllPairs {
  /// With one participant for each host.
  Case all;
  /// Fewer than all rounds make it a sample, in which every host still takes part.
  std::optional<std::size_t> most_rounds = {};

  /// A round has two steps where the direction matters.
  [[nodiscard]] std::size_t step_count() const;
  /// The ends that are paired in a step, and their cases, which run at once.
  [[nodiscard]] std::vector<Link> links(std::size_t index) const;
  [[nodiscard]] std::vector<Case> step(std::size_t index) const;
  [[nodiscard]] std::size_t case_count() const {
    return step_count() * (all.participants.size() / 2);
  }
  [[nodiscard]] Case between(Link ends) const;
};

}  // namespace gpupath

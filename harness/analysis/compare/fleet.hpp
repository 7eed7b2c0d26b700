// Many hosts that should be equal, each against the median of its like.
#pragma once

#include "analysis/compare/comparison.hpp"

namespace gpupath::compare {

/// Fewer hosts have no median to trust.
constexpr std::size_t smallest_fleet = 4;

struct Member {
  std::string host;
  /// Of its outlying cases if it has any, else of all: the one farthest below the median.
  Observation worst = {};
  double fleet_median = 0;
  /// Its speed over the median's; 0 for a case that failed or was skipped only on a few hosts.
  double share = 1;
  /// Those that are below the median by more than the threshold, and than the fleet's spread.
  std::size_t outlying_cases = 0;
  /// For an outlier: against a typical host.
  std::vector<Difference> differences = {};
};

struct Fleet {
  double threshold = 0;
  /// The outliers first, then by `share`. Empty if no case ran on enough like hosts.
  std::vector<Member> members;
  /// The hosts that have no case in common with enough like hosts.
  Words unranked;
  /// Those that a run was asked to measure, and that are in none.
  Words unanswered = {};
  bool simulated = false;

  [[nodiscard]] std::size_t outliers() const;
};

/// Over every host of every run. It refers to the sides.
Fleet rank_fleet(std::span<const Side> sides, double threshold);

}  // namespace gpupath::compare

// Holds a run to what its config expected. What was skipped, or is not known, does not meet it.
#pragma once

#include <map>

#include "analysis/figures/case_result.hpp"

namespace gpupath::analysis {

struct Check {
  /// "inventory", "run", or a benchmark.
  std::string group;
  std::string subject;
  /// Empty if all was met.
  Words unmet = {};
  Words hosts = {};
  /// How many cases it stands for: the pairs of a large test that passed are one check.
  std::size_t cases = 1;
  /// What the same test has in common on any hosts.
  std::string test = {};
};

struct Acceptance {
  std::vector<Check> checks;
  /// The hosts that are to blame, each with its reasons.
  std::map<std::string, Words> drain;
  /// Unmet checks between hosts of which none is to blame.
  std::size_t unexplained = 0;
  bool simulated = false;

  [[nodiscard]] std::size_t count(bool met) const;
};

/// It has no checks if the config expected nothing.
Acceptance judge_expectations(const Run& run);

}  // namespace gpupath::analysis

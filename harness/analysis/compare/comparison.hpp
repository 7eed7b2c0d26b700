// One side against the base: what changed.
#pragma once

#include "analysis/compare/change.hpp"
#include "analysis/compare/observation.hpp"

namespace gpupath::compare {

struct ComparedCase {
  Observation base;
  Observation other;
  Change change;
};

/// One that only one side measured.
struct LoneCase {
  Observation seen;
  /// What became of it on the other side; empty if that does not have it at all.
  std::string reason = {};
  /// Whether the base measured it, and the other side was meant to.
  bool regression = false;
};

/// Neighbouring sizes of one series that have one outcome.
struct Stretch {
  std::string series;
  Bytes from;
  Bytes to;
  Outcome outcome;
  double least_ratio;
  double greatest_ratio;
};

/// It refers to its two sides.
struct Comparison {
  const Side* base = nullptr;
  const Side* other = nullptr;
  Criteria criteria;
  /// How the hosts of one side are found on the other.
  Naming naming;
  std::vector<ComparedCase> cases;
  /// What only several cases together show.
  Words pooled;
  std::vector<LoneCase> only_base;
  std::vector<LoneCase> only_other;
  /// For each series, the one with the greatest change first.
  std::vector<std::vector<Stretch>> stretches;

  [[nodiscard]] std::size_t count(Outcome outcome) const;
  [[nodiscard]] std::size_t regressions() const;
  /// Whether the evidence rules out a regression in every case.
  [[nodiscard]] bool passes() const;
};

/// Against each of `sides` after the first. All their cases share one allowance for chance.
std::vector<Comparison> compare_sides(std::span<const Side> sides, double threshold,
                                      bool paired = false);

}  // namespace gpupath::compare

// The steps that explain the bad pairs of a test.
#pragma once

#include <set>
#include <span>
#include <vector>

#include "analysis/verdict/pair_test.hpp"

namespace gpupath::analysis {

/// A test by one criterion. Each step takes out the edges that it has explained.
struct JudgedPairs {
  const PairTest& test;
  Criterion criterion;
  std::vector<Edge> edges;

  /// Whether it does not matter which end sends.
  [[nodiscard]] bool is_either_way() const {
    return test.is_symmetric() || has_independent_flows(test.example());
  }
  /// "bw H-H over auto at 1 MiB, a -> b: 3.10 GB/s, under 10".
  [[nodiscard]] std::string describe(const Evidence& evidence, std::uint32_t cell) const;
  [[nodiscard]] std::string rule_of(std::uint32_t cell) const;
  /// The shares of the usual figure that some of the pairs reach, without those of `left_out`.
  [[nodiscard]] std::vector<double> shares_without(const std::set<std::uint32_t>& left_out) const;
};

// In the order in which they run. Each is defined in the file of its name.

/// Leaf switches whose hosts are slow with outsiders, but not with each other.
void blame_switches(Evidence& evidence, JudgedPairs& pairs);
void blame_hosts(Evidence& evidence, std::span<const PairTest> tests, std::span<JudgedPairs> all);
/// What is left: links, the set-up, and pairs that do not show which end is at fault.
void blame_links(Evidence& evidence, const JudgedPairs& pairs);

}  // namespace gpupath::analysis

// The stored rounds of `gpupath locate`, replayed.
#pragma once

#include "analysis/figures/summary.hpp"
#include "schedule/pair_search.hpp"

namespace gpupath::analysis {

/// One rail of like hosts, or a collective.
struct SearchedTest {
  /// "bw H-H over auto, rail 0".
  [[nodiscard]] std::string name() const;
  /// Nothing if the host took no part.
  [[nodiscard]] std::optional<schedule::PairSearch::Standing> standing_of(std::size_t node) const;

  const Case* example = nullptr;
  /// For each end, ascending: its position in Cluster::nodes, and what it used.
  std::vector<std::size_t> nodes = {};
  std::vector<PairEnd> parts = {};
  /// Speeds are in GB/s.
  schedule::PairSearch search{{}};
  /// By the positions of the sender and the receiver.
  std::map<std::pair<std::size_t, std::size_t>, const CaseResult*> failures = {};
  /// Of its figures against their ceilings.
  std::map<Rating, std::size_t> ratings = {};
  /// Whether it only tells the parts of hosts that another test found slow.
  bool narrows = false;
};

/// They refer to the summary.
std::vector<SearchedTest> searched_tests(const Summary& summary);

unsigned round_of(const Case& subject);

}  // namespace gpupath::analysis

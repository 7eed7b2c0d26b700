#include <fmt/format.h>

#include "analysis/verdict/pair_findings.hpp"

namespace gpupath::analysis {

void blame_switches(Evidence& evidence, JudgedPairs& pairs) {
  if (pairs.criterion != Criterion::peers || !pairs.test.is_all_pairs()) return;
  struct Leaf {
    Tally inside, across;
    std::vector<double> confirmed;
  };
  const auto leaf_at = [&](const Edge& edge, std::size_t role) -> const std::string& {
    return evidence.nodes[edge.ends.at(role)].leaf_switch;
  };
  std::map<std::string, Leaf> leaves;
  for (const auto& edge : pairs.edges) {
    if (leaf_at(edge, 0).empty() || leaf_at(edge, 1).empty()) continue;
    const bool inside = leaf_at(edge, 0) == leaf_at(edge, 1);
    for (const std::size_t role : {0U, 1U}) {
      auto& leaf = leaves[leaf_at(edge, role)];
      auto& tally = inside ? leaf.inside : leaf.across;
      ++(edge.bad ? tally.bad : tally.good);
      if (!inside && edge.bad && !edge.unconfirmed)
        leaf.confirmed.push_back(pairs.test.share(pairs.test.cells()[edge.cell]));
    }
  }
  std::erase_if(leaves, [](const auto& entry) {
    const auto& leaf = entry.second;
    return leaf.inside.good <= leaf.inside.bad || leaf.across.bad < 9 * leaf.across.good ||
           leaf.confirmed.size() < 2;
  });
  for (const auto& [name, leaf] : leaves) {
    const double share = median(leaf.confirmed);
    const auto part =
        fmt::format("switch {}, rail {}", name, pairs.test.example().messages()->rail);
    evidence.add(
        {.state = State::faulty,
         .place = Place::network_switch,
         .rule = "slow-switch",
         .device = part,
         .evidence = fmt::format("Its hosts are normal with each other, but reach {:.0f}% of the "
                                 "usual figure with other hosts, also when retested alone.",
                                 100 * share),
         .fix = "Check the uplinks of that switch.",
         .gain = 1 / share,
         .subject = part});
  }
  std::erase_if(pairs.edges, [&](const Edge& edge) {
    return leaf_at(edge, 0) != leaf_at(edge, 1) &&
           (leaves.contains(leaf_at(edge, 0)) || leaves.contains(leaf_at(edge, 1)));
  });
}

}  // namespace gpupath::analysis

#include "analysis/ceilings/cut.hpp"

#include <queue>
#include <unordered_map>

namespace gpupath::analysis {

Cut cut_through(const std::vector<KnownHops>& flows, double Rates::*part) {
  const auto rate_of = [&](const Hop* hop) { return *hop->rates.*part; };
  if (flows.size() == 1) {
    const auto* const narrowest = std::ranges::min(flows.front(), {}, rate_of);
    return {rate_of(narrowest), narrowest};
  }
  struct Shared {
    const Hop* hop;
    std::vector<std::size_t> flows;
  };
  std::unordered_map<std::string_view, Shared> hops;
  for (std::size_t flow = 0; flow < flows.size(); ++flow) {
    for (const auto* hop : flows[flow])
      hops.try_emplace(hop->key, Shared{hop, {}}).first->second.flows.push_back(flow);
  }
  using Offer = std::pair<double, std::string_view>;
  std::priority_queue<Offer, std::vector<Offer>, std::greater<>> offers;
  for (const auto& entry : hops) offers.emplace(0, entry.first);
  std::vector<bool> covered(flows.size());
  Cut cut;
  while (!offers.empty()) {
    const auto [offered, key] = offers.top();
    offers.pop();
    auto& shared = hops.at(key);
    std::erase_if(shared.flows, [&](std::size_t flow) { return covered[flow]; });
    if (shared.flows.empty()) continue;
    if (const double each = rate_of(shared.hop) / static_cast<double>(shared.flows.size());
        each > offered) {
      offers.emplace(each, key);
      continue;
    }
    cut = {cut.rate + rate_of(shared.hop), cut.narrowest != nullptr ? cut.narrowest : shared.hop};
    for (const auto flow : shared.flows) covered[flow] = true;
  }
  return cut;
}

}  // namespace gpupath::analysis

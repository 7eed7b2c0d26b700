#include "analysis/ceilings/ceiling.hpp"

#include <algorithm>
#include <queue>

#include "analysis/figures/copies.hpp"

namespace gpupath::analysis {
namespace {

using Flow = std::vector<const Hop*>;

struct Cut {
  double rate = 0;
  const Hop* narrowest = nullptr;
};

/// Hops that every flow crosses one of carry at least what all flows do together. They are chosen
/// by the least rate for each flow not yet accounted for. Every flow must have a known hop.
Cut cut_through(const std::vector<Flow>& flows, double Rates::*part) {
  const auto rate_of = [&](const Hop* hop) { return *hop->rates.*part; };
  if (flows.size() == 1) {
    const auto* const narrowest = std::ranges::min(flows.front(), {}, rate_of);
    return {rate_of(narrowest), narrowest};
  }
  struct Shared {
    const Hop* hop;
    std::vector<std::size_t> flows;
  };
  std::map<std::string_view, Shared> hops;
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

bool is_in_cluster(const Cluster& cluster, const Case& subject) {
  return std::ranges::all_of(subject.participants, [&](const Participant& who) {
    return who.rank < cluster.ranks.size() &&
           (!who.gpu || *who.gpu < cluster.nodes[cluster.ranks[who.rank].node].gpus.size());
  });
}

/// Below this, the fixed cost of a copy or of a window of messages is over 3% of its time.
bool is_bound_by_bandwidth(const Observed& observed, const Rates& rates, std::size_t flows) {
  const auto& subject = observed.subject;
  const auto in_flight = subject.messages() ? window_of(subject).messages : 1;
  const bool eager = std::ranges::count(observed.paths, Path::eager, &ObservedPath::overall) > 0;
  // An imported figure may be one direction's, or one GPU's, while others ran against it.
  return !eager && (!subject.origin || subject.origin->against.empty()) &&
         subject.size.count >= 256U << 10U &&
         static_cast<double>(subject.size.count * in_flight * flows) / rates.high >= 300e-6;
}

bool goes_both_ways(const Case& subject) {
  return match(
      subject.kind,
      [](const MessageSettings& messages) {
        return messages.two_way || messages.pattern == Pattern::ring;
      },
      [&](const LocalSettings& /*local*/) { return copies_both_ways(subject); });
}

Rating judge(const Case& subject, const Ceiling& ceiling, double figure) {
  const bool both_ways = goes_both_ways(subject);
  if (figure > 1.03 * ceiling.rates.high) return Rating::suspect;
  // Each direction then also carries the other's requests and acknowledgements.
  if (figure >= ceiling.rates.normal * (both_ways ? 0.8 : 1)) return Rating::normal;
  return ceiling.unknown_hop ? Rating::unknown : Rating::low;
}

}  // namespace

const Route& Ceilings::route_to(const LinkEnd& end) {
  const auto [known, is_new] = ends_.try_emplace(end);
  if (is_new) known->second = route_of(cluster_, end);
  return known->second;
}

std::optional<Ceiling> Ceilings::of(const Observed& observed, std::optional<Bandwidth> figure) {
  const auto& subject = observed.subject;
  if (subject.metric != Metric::bandwidth || !is_in_cluster(cluster_, subject)) return std::nullopt;
  Ceiling ceiling;
  std::vector<Flow> flows;
  const auto follow = [&](const Route& route) {
    for (const auto& hop : route) {
      if (hop.rates) flows.back().push_back(&hop);
      if (!hop.rates && !ceiling.unknown_hop) ceiling.unknown_hop = hop.name;
    }
  };
  const bool between_hosts = is_between_hosts(subject);
  const auto inside = between_hosts ? std::vector<Route>{} : routes_inside(cluster_, observed);
  for (const auto& route : inside) {
    flows.emplace_back();
    follow(route);
  }
  for (const auto& link :
       between_hosts ? link_ends(cluster_, observed) : std::vector<std::array<LinkEnd, 2>>{}) {
    flows.emplace_back();
    follow(route_to(link[0]));
    follow(route_to(link[1]));
  }
  if (flows.empty() || std::ranges::any_of(flows, &Flow::empty)) return std::nullopt;

  const auto pattern = pattern_of(subject);
  if (!ceiling.unknown_hop && (pattern == Pattern::ring || pattern == Pattern::bisection))
    ceiling.unknown_hop = HopName{HopKind::switch_links};
  const auto top = cut_through(flows, &Rates::high);
  ceiling.hop = top.narrowest->name;
  ceiling.rates = {cut_through(flows, &Rates::low).rate, top.rate,
                   cut_through(flows, &Rates::capable).rate,
                   cut_through(flows, &Rates::normal).rate};
  if (figure && is_bound_by_bandwidth(observed, ceiling.rates, flows.size())) {
    ceiling.verdict = judge(subject, ceiling, figure->bytes_per_second);
  }
  return ceiling;
}

std::string describe_range(const Rates& rates) {
  const auto low = format_significant(rates.low / 1e9, 3);
  const auto high = format_significant(rates.high / 1e9, 3);
  return low == high ? high : low + " to " + high;
}

}  // namespace gpupath::analysis

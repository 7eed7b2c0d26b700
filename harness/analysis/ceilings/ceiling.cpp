#include "analysis/ceilings/ceiling.hpp"

#include <algorithm>

#include "analysis/ceilings/cut.hpp"
#include "analysis/figures/copies.hpp"
#include "analysis/policy.hpp"
#include "model/plan.hpp"

namespace gpupath::analysis {
namespace {

/// Whether, at that rate, the fixed cost of a copy or of a window of messages is under 3% of its
/// time.
bool is_bound_by_bandwidth(const Observed& observed, double rate, std::size_t flows) {
  const auto& subject = observed.subject;
  const auto in_flight = subject.messages() ? window_of(subject).messages : 1;
  const bool eager = std::ranges::count(observed.paths, Path::eager, &ObservedPath::overall) > 0;
  // An imported figure may be one direction's, or one GPU's, while others ran against it.
  return !eager && (!subject.origin || subject.origin->against.empty()) &&
         subject.size.count >= policy::smallest_rated.count &&
         static_cast<double>(subject.size.count * in_flight * flows) / rate >=
             policy::shortest_rated.count();
}

/// A total tells only of the hops that all flows cross.
std::vector<HopName> exceeded_hops(const Case& subject, const std::vector<KnownHops>& flows,
                                   double figure) {
  std::vector<HopName> hops;
  for (const auto* hop : flows.front()) {
    const auto crosses = [&](const KnownHops& flow) {
      return std::ranges::count(flow, hop->key, &Hop::key) > 0;
    };
    // A loopback turns round before the wire.
    if (figure > policy::above_ceiling * hop->rates->high && std::ranges::all_of(flows, crosses) &&
        !is_imported(subject) && (hop->name.kind != HopKind::port || hosts_of(subject).size() > 1))
      hops.push_back(hop->name);
  }
  return hops;
}

bool goes_both_ways(const Case& subject) {
  return match(
      subject.kind,
      [](const MessageSettings& messages) {
        return messages.two_way || messages.pattern == Pattern::ring;
      },
      [&](const LocalSettings& /*local*/) { return copies_both_ways(subject); },
      [](const CollectiveSettings& /*collective*/) { return false; });
}

std::optional<Ceiling> rated_collective_ceiling(const Cluster& cluster, const Observed& observed,
                                                std::optional<double> rate) {
  const auto& subject = observed.subject;
  auto ceiling = collective_ceiling(cluster, observed);
  if (!ceiling || !rate) return ceiling;
  const auto rating = rating_of(subject, *ceiling, *rate);
  // A paste may show only some of the NICs.
  if (rating == Rating::suspect && is_imported(subject) &&
      is_partial(cluster.nodes[cluster.ranks[subject.participants.front().rank].node]))
    return std::nullopt;
  if (rating == Rating::normal || rating == Rating::suspect ||
      is_large_collective(subject, ceiling->rates.low))
    ceiling->verdict = rating;
  return ceiling;
}

}  // namespace

Rating rating_of(const Case& subject, const Ceiling& ceiling, double rate) {
  const bool both_ways = goes_both_ways(subject);
  if (rate > policy::above_ceiling * ceiling.rates.high) return Rating::suspect;
  // Each direction then also carries the other's requests and acknowledgements.
  if (rate >= ceiling.rates.normal * (both_ways ? policy::both_ways_share : 1))
    return Rating::normal;
  return ceiling.unknown_hop ? Rating::unknown : Rating::low;
}

const Route& Ceilings::route_to(LinkEnd&& end) {
  for (auto [known, last] = ends_.equal_range(end.rank); known != last; ++known) {
    if (known->second.first == end) return known->second.second;
  }
  // Only the first hop of unknown rate is ever named, and a ring can have a hundred thousand ends.
  auto route = route_of(cluster_, end);
  bool has_unknown = false;
  std::erase_if(route,
                [&](const Hop& hop) { return !hop.rates && std::exchange(has_unknown, true); });
  route.shrink_to_fit();
  const auto rank = end.rank;
  return ends_.emplace(rank, std::pair(std::move(end), std::move(route)))->second.second;
}

std::optional<Ceiling> Ceilings::of(const Observed& observed, std::optional<double> figure) {
  const auto& subject = observed.subject;
  if (!is_rate(subject.metric) || !is_in_cluster(cluster_, subject)) return std::nullopt;
  if (figure) *figure *= info_of(subject.metric).unit_size;
  if (subject.collective()) return rated_collective_ceiling(cluster_, observed, figure);
  if (is_gpu_work(subject)) return gpu_ceiling(cluster_, subject, figure);
  Ceiling ceiling;
  std::vector<KnownHops> flows;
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
  for (auto& link :
       between_hosts ? link_ends(cluster_, observed) : std::vector<std::array<LinkEnd, 2>>{}) {
    flows.emplace_back();
    follow(route_to(std::move(link[0])));
    follow(route_to(std::move(link[1])));
  }
  if (flows.empty() || std::ranges::any_of(flows, &KnownHops::empty)) return std::nullopt;

  const auto pattern = pattern_of(subject);
  if (!ceiling.unknown_hop && (pattern == Pattern::ring || pattern == Pattern::bisection))
    ceiling.unknown_hop = HopName{HopKind::switch_links};
  const auto cut = cut_through(flows);
  ceiling.hop = cut.narrowest->name;
  ceiling.rates = cut.rates;
  if (!figure) return ceiling;
  const double rate = *figure;
  const bool is_far_too_low = rate < policy::far_below_share * ceiling.rates.normal;
  if (is_bound_by_bandwidth(observed, is_far_too_low ? rate : ceiling.rates.high, flows.size()))
    ceiling.verdict = rating_of(subject, ceiling, rate);
  if (rate > ceiling.rates.high) ceiling.exceeded = exceeded_hops(subject, flows, rate);
  return ceiling;
}

bool fills_a_link(const Case& imported) {
  const bool is_of_messages =
      imported.messages() && imported.origin.value_or(Origin{}).tool != Tool::nccl_tests;
  return imported.size >= (is_of_messages ? policy::small_message : policy::large_copy);
}

Bytes size_to_rate(const Cluster& cluster, Case subject) {
  const auto ceiling =
      subject.local() && !is_gpu_work(subject) ? Ceilings(cluster).of({subject}) : std::nullopt;
  // An idle link may be slower than it will be.
  while (ceiling && !is_bound_by_bandwidth({subject}, ceiling->rates.capable, 1))
    subject.size = subject.size * 2;
  return subject.size;
}

}  // namespace gpupath::analysis

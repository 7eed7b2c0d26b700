// The most that a case could have reached, and how its figure stands against that.
#pragma once

#include <unordered_map>

#include "analysis/ceilings/routes.hpp"

namespace gpupath::analysis {

/// `unknown` is short of normal on a route with a hop whose rate is not known, and `suspect` is
/// more than the links can carry.
enum class Rating { normal, low, unknown, suspect };
constexpr auto names(Rating /*tag*/) {
  return in_order("normal", "low", "unknown", "suspect");
}

struct Ceiling {
  Rates rates;
  /// The hop that sets it.
  HopName hop;
  /// The first hop whose rate is not known, and which may set a lower one.
  std::optional<HopName> unknown_hop = {};
  /// Only for a figure at a size that is bound by bandwidth.
  std::optional<Rating> verdict = {};
  /// The hops that carried more than they can, by what was read of them.
  std::vector<HopName> exceeded = {};
  /// For `compute`, its rates are operations per second.
  Metric metric = Metric::bandwidth;

  /// One of its rates, in the unit of the case's figures.
  [[nodiscard]] double figure(double Rates::*which = &Rates::high) const {
    return rates.*which / info_of(metric).unit_size;
  }
};

/// It remembers the ends of links, which the pairs of a large fabric have in common.
class Ceilings {
 public:
  explicit Ceilings(const Cluster& cluster) : cluster_(cluster) {}

  [[nodiscard]] const Cluster& cluster() const { return cluster_; }

  /// Nothing for a latency, or where no hop's rate is known.
  /// `figure` is in the unit of the case's metric.
  std::optional<Ceiling> of(const Observed& observed, std::optional<double> figure = {});

 private:
  const Route& route_to(LinkEnd&& end);

  const Cluster& cluster_;
  /// By rank.
  std::unordered_multimap<std::size_t, std::pair<LinkEnd, Route>> ends_;
};

/// The case's size, doubled until a healthy copy is long enough to be rated.
Bytes size_to_rate(const Cluster& cluster, Case subject);

/// Of a `rate` in the unit of Rates.
Rating rating_of(const Case& subject, const Ceiling& ceiling, double rate);

/// For work inside a GPU; nothing for an architecture that is not known.
std::optional<Ceiling> gpu_ceiling(const Cluster& cluster, const Case& subject,
                                   std::optional<double> rate);

/// As bus bandwidth, and without a verdict. Its low end is a ring's, and its high end that of the
/// best algorithm that the library may have used.
std::optional<Ceiling> collective_ceiling(const Cluster& cluster, const Observed& observed);

/// Whether another tool's figure is of a size that can show a link's rate.
bool fills_a_link(const Case& imported);

/// Whether, at this bus bandwidth in bytes per second, the latency of its steps is of no account.
bool is_large_collective(const Case& subject, double rate);

}  // namespace gpupath::analysis

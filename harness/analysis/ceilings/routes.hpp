// The hops that each flow of a case crossed, or for a plan, would cross.
#pragma once

#include "analysis/ceilings/hops.hpp"
#include "model/records.hpp"

namespace gpupath::analysis {

/// A case, and what was observed of it, if it ran.
struct Observed {
  const Case& subject;
  std::span<const Placement> placements = {};
  std::span<const ObservedPath> paths = {};
};

/// One end of a link between hosts, up to and with its wire.
struct LinkEnd {
  std::size_t rank = 0;
  std::optional<unsigned> gpu;
  Path path = Path::unknown;
  Path carrier = Path::unknown;
  /// As UCX names them.
  Words devices;
  Way way = Way::up;

  bool operator==(const LinkEnd&) const = default;
};

/// For each of `links_of`: its sender's end, and its receiver's.
std::vector<std::array<LinkEnd, 2>> link_ends(const Cluster& cluster, const Observed& observed);

Route route_of(const Cluster& cluster, const LinkEnd& end);

/// For a case inside a host; none where no hop of it is modelled.
std::vector<Route> routes_inside(const Cluster& cluster, const Observed& observed);

/// Of two participants on one host. `direct` is by peer access.
Route route_between_gpus(const Cluster& cluster, const Observed& observed, Link link, bool direct);

}  // namespace gpupath::analysis

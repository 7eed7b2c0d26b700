#include "model/hardware/distance.hpp"

#include <algorithm>
#include <tuple>

namespace gpupath {
namespace {

std::size_t shared_bridges(const PciLocation& first, const PciLocation& second) {
  const auto parting = std::ranges::mismatch(first.bridges, second.bridges).in1;
  return static_cast<std::size_t>(parting - first.bridges.begin());
}

/// Orders locations more finely than Distance does.
auto fine_remoteness(const PciLocation& from, const PciLocation& to) {
  const auto hops = share_a_switch(from, to)
                        ? from.bridges.size() + to.bridges.size() - 2 * shared_bridges(from, to)
                        : 0;
  return std::tuple(remoteness_between(from, to), from.package != to.package, hops);
}

}  // namespace

Distance distance_between(const PciLocation& first, const PciLocation& second) {
  const auto shared = shared_bridges(first, second);
  if (shared > 1) {
    // A switch is two levels of bridges: the upstream port, which its devices share, and a
    // downstream port for each.
    const auto deepest = std::max(first.bridges.size(), second.bridges.size());
    return deepest - shared <= 1 ? Distance::pix : Distance::pxb;
  }
  if (shared == 1) return Distance::phb;
  if (first.numa && second.numa) return first.numa == second.numa ? Distance::node : Distance::sys;
  if (first.package && second.package && first.package != second.package) return Distance::sys;
  return Distance::unknown;
}

std::vector<std::optional<unsigned>> nearest_nics(std::span<const PciLocation> users,
                                                  std::span<const Nic> nics,
                                                  std::span<const unsigned> candidates) {
  const bool rates_known =
      std::ranges::all_of(candidates, [&](unsigned nic) { return nics[nic].pci.link.has_value(); });
  std::vector<unsigned> load(nics.size());
  std::vector<std::optional<unsigned>> chosen;
  for (const auto& user : users) {
    const auto cost = [&](unsigned index) {
      const auto& nic = nics[index];
      const double rate = rates_known ? nic.pci.link->bytes_per_second : 1;
      return std::tuple(
          fine_remoteness(user, nic.pci),
          position_in({PortState::active, PortState::unknown, PortState::down}, nic.state),
          (load[index] + 1) / rate, load[index]);
    };
    std::optional<unsigned> best;
    for (const auto index : candidates) {
      if (!best || cost(index) < cost(*best)) best = index;
    }
    if (best) ++load[*best];
    chosen.push_back(best);
  }
  return chosen;
}

}  // namespace gpupath

// How far apart two PCI devices are, and which NIC each GPU should use.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "model/hardware/node.hpp"

namespace gpupath {

/// In nvidia-smi's words.
enum class Distance { pix, pxb, phb, node, sys, unknown };
constexpr auto names(Distance /*tag*/) {
  return in_order("PIX", "PXB", "PHB", "NODE", "SYS", "unknown");
}

Distance distance_between(const PciLocation& first, const PciLocation& second);

/// The lower, the nearer.
constexpr auto remoteness(Distance distance) {
  using enum Distance;
  return position_in({pix, pxb, phb, node, sys, unknown}, distance);
}

inline auto remoteness_between(const PciLocation& first, const PciLocation& second) {
  return remoteness(distance_between(first, second));
}

inline bool share_a_switch(const PciLocation& first, const PciLocation& second) {
  const auto distance = distance_between(first, second);
  return distance == Distance::pix || distance == Distance::pxb;
}

/// For each user, the nearest of `candidates`, which are positions in `nics`. Users are spread over
/// NICs that are equally near, in proportion to the NICs' link rates, and avoid those that are
/// down.
std::vector<std::optional<unsigned>> nearest_nics(std::span<const PciLocation> users,
                                                  std::span<const Nic> nics,
                                                  std::span<const unsigned> candidates);

}  // namespace gpupath

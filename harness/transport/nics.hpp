// Which network devices a transport gives to a rank.
#pragma once

#include "core/node.hpp"
#include "core/path.hpp"

namespace gpupath::transport {

/// Positions of the NICs that UCX can drive, and whose port is not down.
std::vector<unsigned> working_nics(const Node& node);

/// With the host's overrides applied.
TransportOptions options_on(const Transport& transport, const std::string& host);

struct Devices {
  /// As UCX_NET_DEVICES takes them; none leaves the choice to UCX.
  Words names = {};
  /// Why the options cannot be met on this node.
  std::string obstacle = {};
};

Devices choose_devices(const Transport& transport, const Node& node, const Rank& rank);

/// With `nic: each`, a transport for each of the first `count` NICs; else itself.
std::vector<Transport> for_each_nic(const Transport& transport, std::size_t count);

}  // namespace gpupath::transport

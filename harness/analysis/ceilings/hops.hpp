// The links that bytes cross, and what each can carry.
#pragma once

#include "model/hardware/gpu_state.hpp"
#include "model/hardware/hop_name.hpp"
#include "model/hardware/node.hpp"

namespace gpupath::analysis {

/// Payload rates, in bytes per second.
struct Rates {
  /// They differ where the payload size or the MTU is not known.
  double low = 0;
  double high = 0;
  /// If the link were trained to all that the device can do.
  double capable = 0;
  /// The least that a healthy link reaches.
  double normal = 0;

  bool operator==(const Rates&) const = default;
};

/// One direction of a link. Flows that cross hops of the same key share it.
struct Hop {
  std::string key;
  HopName name;
  /// Nothing if it is not known.
  std::optional<Rates> rates = {};
};
using Route = std::vector<Hop>;

/// Up is towards the root complex, or the wire.
enum class Way { up, down };
constexpr Way opposite(Way way) {
  return way == Way::up ? Way::down : Way::up;
}

Rates pcie_rates(Bandwidth raw, Bandwidth capable, std::optional<unsigned> max_payload);

/// The link that a GPU has when it is busy: as seen under load, or else its width as trained at
/// the speed that it and its slot allow.
std::optional<PcieLink> busy_link(const Node& node, const Gpu& gpu,
                                  const std::optional<GpuState>& state);

/// Each of these leaves out the bridges that `pci` shares with `other`, where peer traffic turns.
Route gpu_route(const Node& node, unsigned gpu, const std::optional<GpuState>& state, Way way,
                const PciLocation* other = nullptr);
Route device_route(const Node& node, const std::string& name, const PciLocation& pci, Way way,
                   const PciLocation* other = nullptr);

/// Between a GPU and host memory: its PCIe links, or NVLink on Grace and POWER.
Route host_route(const Node& node, unsigned gpu, const std::optional<GpuState>& state, Way way);

Hop rdma_wire(const Node& node, const Nic& nic, Way way);
Hop tcp_wire(const Node& node, const Interface& port, Way way);
/// `peer` is as in NvLinks. Nothing if no NVLink leads there.
std::optional<Hop> nvlink_hop(const Node& node, unsigned gpu, const std::string& peer, Way way);

inline Hop unknown_hop(HopKind kind, std::string host = {}, std::string device = {}) {
  return {{}, {kind, std::move(host), std::move(device)}};
}

}  // namespace gpupath::analysis

// An hwloc topology as a Node.
#pragma once

#include <algorithm>
#include <filesystem>
#include <vector>

#include "model/hardware/node.hpp"
#include "topology/hwloc_topology.hpp"

namespace gpupath::topology {

/// Only the CPUs in `allowed` appear as cores. Every NVIDIA GPU counts as usable.
Node snapshot(const Topology& topology, hwloc_const_cpuset_t allowed);

/// The order in which nvidia-smi numbers GPUs. A PCI domain can have more than four digits.
template <typename Device>
void sort_by_bus_id(std::vector<Device>& devices) {
  std::ranges::sort(devices, {}, [](const Device& device) {
    return std::pair(device.pci.bus_id.size(), device.pci.bus_id);
  });
}

/// From the number that verbs gives a port's state, where 4 is IBV_PORT_ACTIVE.
inline PortState port_state_from_verbs(std::string_view number) {
  return number == "4" ? PortState::active : PortState::down;
}

/// The first half of a GID.
inline std::string subnet_prefix(const std::string& gid) {
  return gid.substr(0, 19);
}

/// A sub-device through which the planes of an XDR port are managed.
inline bool is_smi_device(std::string_view name) {
  return name.starts_with("smi");
}

/// From a file that `lstopo --whole-io node.xml` wrote.
Node read_topology_file(const std::filesystem::path& path);

}  // namespace gpupath::topology

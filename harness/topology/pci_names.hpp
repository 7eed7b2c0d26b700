// The names of PCI devices, for an hwloc that was built without them.
#pragma once

#include <filesystem>
#include <string>

namespace gpupath::topology {

/// From the system's pci.ids; empty if there is none, or it lacks the device.
std::string find_pci_name(unsigned vendor, unsigned device,
                          const std::filesystem::path& root = "/");

/// "ConnectX-7" from "MT2910 Family [ConnectX-7]".
std::string product_name(const std::string& pci_name);

}  // namespace gpupath::topology

// What sysfs knows of a node beyond hwloc: link training, PCIe settings, ports and firmware.
#pragma once

#include <filesystem>

#include "model/hardware/node.hpp"

namespace gpupath::topology {

/// `root` holds sys/ and proc/.
void add_system_details(Node& node, const std::filesystem::path& root);

/// From a device's directory. Without root, its configuration space ends before the settings.
void read_pci_function(const std::filesystem::path& directory, PciFunction& function);

}  // namespace gpupath::topology

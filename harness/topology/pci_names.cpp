#include "topology/pci_names.hpp"

#include <fmt/format.h>

#include <fstream>

#include "base/text.hpp"

namespace gpupath::topology {

std::string find_pci_name(unsigned vendor, unsigned device, const std::filesystem::path& root) {
  const auto vendor_line = fmt::format("{:04x} ", vendor);
  const auto device_line = fmt::format("\t{:04x} ", device);
  // Debian's place, then Red Hat's.
  for (const auto* path : {"usr/share/misc/pci.ids", "usr/share/hwdata/pci.ids"}) {
    std::ifstream file(root / path);
    bool in_vendor = false;
    for (std::string line; std::getline(file, line);) {
      if (!line.empty() && line[0] != '\t' && line[0] != '#')
        in_vendor = line.starts_with(vendor_line);
      if (in_vendor && line.starts_with(device_line))
        return std::string(trim(line.substr(device_line.size())));
    }
  }
  return {};
}

std::string product_name(const std::string& pci_name) {
  const auto open = pci_name.rfind('[');
  if (open == std::string::npos || !pci_name.ends_with(']')) return pci_name;
  return pci_name.substr(open + 1, pci_name.size() - open - 2);
}

}  // namespace gpupath::topology

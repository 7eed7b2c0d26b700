#include "report/wording/parts.hpp"

#include <fmt/format.h>

namespace gpupath::report {

std::string describe_part(const Node& node, const std::string& device) {
  const auto name = [&](std::string text, const std::string& model, const PciLocation& pci,
                        const std::string& key) {
    if (!model.empty()) text += " (" + model + ")";
    if (!pci.bus_id.empty() && pci.bus_id != device) text += " at " + pci.bus_id;
    if (const auto serial = lookup(node.serials, key)) text += ", " + *serial;
    return text;
  };
  for (std::size_t i = 0; i < node.gpus.size(); ++i) {
    const auto& gpu = node.gpus[i];
    if (device == fmt::format("GPU{}", i)) return name(device, gpu.name, gpu.pci, gpu.pci.bus_id);
  }
  for (const auto& nic : node.nics) {
    if (device == nic.name || device == port_name(nic))
      return name(nic.name, nic.product.empty() ? nic.model : nic.product, nic.pci, nic.name);
  }
  for (const auto& port : node.ports) {
    if (device == port.name) return name(device, "", port.pci, device);
  }
  return name(device, "", {}, device);
}

}  // namespace gpupath::report

#include "analysis/verdict/inventory.hpp"

#include <fmt/format.h>

#include <cmath>

#include "analysis/figures/gpu_states.hpp"

namespace gpupath::analysis {

std::vector<HostInventory> inventories_of(const Summary& summary) {
  auto states = gpu_states(summary.cases);
  const auto width_of = [](const std::optional<PcieLink>& link) {
    return link ? std::optional(link->width) : std::nullopt;
  };
  std::vector<HostInventory> all;
  for (const auto& node : summary.info.cluster.nodes) {
    auto& own = all.emplace_back();
    for (unsigned i = 0; i < node.gpus.size(); ++i) {
      if (node.gpus[i].unusable.empty())
        own.gpus.push_back({fmt::format("GPU{}", i),
                            width_of(busy_link(node, node.gpus[i], states[{node.name, i}]))});
    }
    for (const auto& nic : node.nics) {
      if (!nic.verbs || nic.state != PortState::active || nic.management) continue;
      own.nics.push_back({nic.name, width_of(node.function(nic.pci.bus_id).trained)});
      if (nic.line_rate)
        own.nics.back().rate =
            static_cast<unsigned>(std::lround(nic.line_rate->gb_per_second() * 8));
    }
  }
  return all;
}

}  // namespace gpupath::analysis

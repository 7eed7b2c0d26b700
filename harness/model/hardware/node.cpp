#include "model/hardware/node.hpp"

#include <algorithm>
#include <tuple>

namespace gpupath {

bool has_nvlink_to_host(const Node& node, const Gpu& gpu) {
  if (gpu.nvlinks && std::ranges::count(*gpu.nvlinks, "host", &NvLinks::peer) > 0) return true;
  // Without NVML only names can tell. The PCI ids are those of GH200, GB200 and GB300.
  const auto is_named = [&](std::string_view word) { return contains(gpu.name, word); };
  return std::ranges::any_of(in_order("GH200", "GB10 ", "GB200", "GB300", "10de:2342", "10de:2348",
                                      "10de:2941", "10de:31c2"),
                             is_named) ||
         gpu.name.ends_with("GB10") ||
         (contains(node.cpu_model, "POWER") && !gpu.nvlinks &&
          !contains(lowercase(gpu.name), "pcie"));
}

Environment traits_of(const Node& node) {
  auto traits = node.system;
  traits.insert(node.software.begin(), node.software.end());
  Words gpus;
  for (const auto& gpu : node.gpus) add_once(gpus, gpu.name);
  traits.insert({{"CPU", node.cpu_model},
                 {"kernel", node.kernel},
                 {"CUDA driver", node.cuda_driver.value_or("none")},
                 {"GPU count", std::to_string(node.gpus.size())},
                 {"GPU model", join(gpus, ", ")},
                 {"NIC count", std::to_string(node.nics.size())},
                 {"NUMA node count", std::to_string(node.numa.size())}});
  return traits;
}

std::vector<unsigned> numa_order(const Node& node) {
  auto domains = node.numa.all();
  std::ranges::sort(domains, {}, [&](const NumaDomain& domain) {
    const auto first_gpu =
        std::ranges::find(node.gpus, domain.os_index, [](const Gpu& gpu) { return gpu.pci.numa; });
    return std::tuple(first_gpu - node.gpus.begin(), domain.package, domain.os_index);
  });
  std::vector<unsigned> order;
  order.reserve(domains.size());
  for (const auto& domain : domains) order.push_back(domain.os_index);
  return order;
}

}  // namespace gpupath

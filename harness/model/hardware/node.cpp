#include "model/hardware/node.hpp"

#include <algorithm>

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

}  // namespace gpupath

// A GPU's links, clocks and users, from NVML, which is loaded at run time.
#pragma once

#include <string>

#include "core/gpu_state.hpp"
#include "core/node.hpp"

namespace gpupath::cuda {

/// As it is now: `pcie_replays` is the counter itself, and `other_processes` counts every process.
/// Without NVML, nothing is known. It can hang on a broken node.
GpuState read_gpu_state(const std::string& bus_id);

/// Those that are up; nothing without NVML.
std::optional<std::vector<NvLinks>> read_nvlinks(const std::string& bus_id);

}  // namespace gpupath::cuda

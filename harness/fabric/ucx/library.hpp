// Questions to the UCX that MPI has loaded into this process.
#pragma once

#include <optional>
#include <string>

namespace gpupath::fabric {

std::optional<std::string> ucx_version();

/// Why it cannot take a device pointer; empty if it can.
std::string ucx_gpu_obstacle();

}  // namespace gpupath::fabric

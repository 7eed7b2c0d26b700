// How long the calling thread has to do without a CPU, and what has it instead.
#pragma once

#include <filesystem>

#include "model/records.hpp"

namespace gpupath::topology {

/// Totals, of which only the difference means anything. `root` holds proc/ and sys/.
CpuWaits cpu_waits_so_far(const std::filesystem::path& root = "/");
CpuWaits cpu_waits_since(const CpuWaits& before, const std::filesystem::path& root = "/");

/// With the other programs that want the placement's CPUs now, if the waits were long.
void store_waits(const CpuWaits& waits, Placement& placement,
                 const std::filesystem::path& root = "/");

}  // namespace gpupath::topology

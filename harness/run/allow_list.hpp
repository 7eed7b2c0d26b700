// Which environment variables are stored. The rest may hold secrets.
#pragma once

#include <algorithm>

#include "fabric/variables.hpp"
#include "gpu/device.hpp"

namespace gpupath::run {

inline bool is_recordable(std::string_view name) {
  constexpr auto of_slurm =
      in_order("SLURM_JOB_ID", "SLURM_JOB_NODELIST", "SLURM_JOB_PARTITION", "SLURM_JOB_NAME",
               "SLURM_CLUSTER_NAME", "SLURM_ARRAY_JOB_ID", "SLURM_ARRAY_TASK_ID");
  return fabric::is_recordable(name) || gpu::selects_devices(name) ||
         std::ranges::count(of_slurm, name) > 0;
}

inline Environment recordable(Environment environment) {
  std::erase_if(environment, [](const auto& variable) { return !is_recordable(variable.first); });
  return environment;
}

}  // namespace gpupath::run

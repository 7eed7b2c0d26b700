#include "core/environment.hpp"

#include <unistd.h>

#include <algorithm>

#include "core/names.hpp"

namespace gpupath {

Environment process_environment() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const auto equals = text.find('=');
    if (equals != std::string_view::npos) {
      environment.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
  }
  return environment;
}

std::optional<std::string> lookup(const Environment& environment, std::string_view name) {
  const auto found = environment.find(name);
  if (found == environment.end()) return std::nullopt;
  return found->second;
}

Environment recordable(const Environment& environment) {
  constexpr auto prefixes =
      in_order("UCX_", "OMPI_MCA_pml", "OMPI_MCA_opal_cuda_support", "OMPI_MCA_mpi_yield_when_idle",
               "CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "SLURM_JOB_ID", "SLURM_JOB_NODELIST",
               "SLURM_JOB_PARTITION", "SLURM_JOB_NAME", "SLURM_CLUSTER_NAME", "SLURM_ARRAY_JOB_ID",
               "SLURM_ARRAY_TASK_ID");
  Environment kept = environment;
  std::erase_if(kept, [&](const auto& variable) {
    return std::ranges::none_of(
        prefixes, [&](std::string_view prefix) { return variable.first.starts_with(prefix); });
  });
  return kept;
}

}  // namespace gpupath

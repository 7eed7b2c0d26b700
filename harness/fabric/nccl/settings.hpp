// A requested path as settings for NCCL.
#pragma once

#include <filesystem>

#include "model/plan.hpp"

namespace gpupath::fabric {

/// The user's way to name the library.
constexpr const char* nccl_library_variable = "GPUPATH_NCCL";

/// One that chooses how data travels, and not how that is logged.
inline bool configures_nccl(std::string_view name) {
  return name.starts_with("NCCL_") && !name.starts_with("NCCL_DEBUG");
}

/// From weakest to strongest: the NCCL variables in `ambient`, what the path needs, and the
/// transport's own options.
void add_nccl_settings(RankSetup& setup, const Transport& transport, const Node& node,
                       const Rank& rank, const Environment& ambient);

/// Where to look for the library, in order: the system's, conda's, and the one of PyTorch's wheels.
Words nccl_candidates(const Environment& environment);

/// Which algorithms the settings leave to NCCL, beyond a ring.
struct NcclAlgorithms {
  bool any = true;
  bool nvls = true;
  bool in_network = false;
};
NcclAlgorithms allowed_algorithms(const Environment& env);

}  // namespace gpupath::fabric

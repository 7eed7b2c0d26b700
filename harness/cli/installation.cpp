#include "cli/installation.hpp"

#include <cstdlib>
#include <fstream>

#include "build_settings.hpp"
#include "cuda/device.hpp"
#include "topology/hwloc_topology.hpp"

namespace gpupath::cli {
namespace {

std::filesystem::path own_directory() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path();
}

}  // namespace

std::string version_line() {
  const auto toolkit = cuda::toolkit_version();
  return std::string("gpupath ") + build::version +
         (toolkit ? " (CUDA " + *toolkit + ")" : " (host-only build)");
}

Environment build_versions() {
  return {{"gpupath", build::version},
          {"hwloc", topology::hwloc_version()},
          {"cuda_toolkit", cuda::toolkit_version().value_or("none")}};
}

std::filesystem::path gpupath_program() {
  return own_directory() / "gpupath";
}

std::filesystem::path rank_program() {
  return own_directory() / "gpupath-rank";
}

std::filesystem::path mpirun_program() {
  return lookup(process_environment(), "GPUPATH_MPIRUN").value_or(build::mpirun);
}

void adopt_bundle() {
  const auto root = own_directory().parent_path();
  std::ifstream variables(root / "etc/gpupath-bundle.env");
  for (std::string line; std::getline(variables, line);) {
    const auto equals = line.find('=');
    auto value = line.substr(equals + 1);
    if (value.starts_with('@')) value.replace(0, 1, root.string());
    ::setenv(line.substr(0, equals).c_str(), value.c_str(), 1);
  }
}

}  // namespace gpupath::cli

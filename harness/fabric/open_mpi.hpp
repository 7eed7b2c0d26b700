// How Open MPI's launcher is called, and what it says.
#pragma once

#include <string>
#include <string_view>

#include "base/text.hpp"

namespace gpupath::fabric {

struct Mpirun {
  std::string path;
  int major_version = 4;
  bool as_root = false;
};

/// Starts `command` once for each of `hosts`, with MPI ranks in that order. An empty name is this
/// machine.
Words mpirun_arguments(const Mpirun& mpirun, const Words& hosts, const Words& forwarded_variables,
                       const Words& command);

/// Open MPI 5 passes its value to the daemons as an argument.
constexpr const char* daemon_mark_variable = "PRTE_MCA_gpupath_mark";

constexpr const char* gpu_support_variable = "OMPI_MCA_opal_cuda_support";

/// What mpirun tells a rank.
namespace rank_variable {
constexpr const char* rank = "OMPI_COMM_WORLD_RANK";
constexpr const char* size = "OMPI_COMM_WORLD_SIZE";
constexpr const char* local_rank = "OMPI_COMM_WORLD_LOCAL_RANK";
constexpr const char* local_size = "OMPI_COMM_WORLD_LOCAL_SIZE";
}  // namespace rank_variable

enum class LineKind { other, routine, warning, signal_notice, error, missing_program };

/// Of a line that mpirun or UCX printed.
LineKind classify_line(std::string_view line);

}  // namespace gpupath::fabric

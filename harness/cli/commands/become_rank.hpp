// Turns this process into gpupath-rank, with its CPUs, memory and UCX settings in place: UCX reads
// its settings only as it loads and in MPI_Init.
#pragma once

#include "cli/options.hpp"
#include "launch/rank_variables.hpp"

namespace gpupath::cli {

/// For a run in place, a drop-in, or a rank that the driver started.
[[noreturn]] void become_rank(const Options& options, const Words& command,
                              const launch::RankIdentity& identity);

}  // namespace gpupath::cli

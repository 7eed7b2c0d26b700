// The command lines of mpirun and srun.
#pragma once

#include <filesystem>
#include <string>

#include "base/names.hpp"
#include "launch/process.hpp"

namespace gpupath::launch {

enum class LauncherKind { mpirun, srun };
constexpr auto names(LauncherKind /*tag*/) {
  return in_order("mpirun", "srun");
}

struct Launcher {
  LauncherKind kind = LauncherKind::mpirun;
  /// The one that belongs to the MPI of gpupath-rank.
  std::filesystem::path mpirun;
  /// gpupath, which must have the same path on every host.
  std::filesystem::path program;
  /// The driver's own.
  Environment environment;
  bool as_root = false;
  /// Whether the run is on this machine alone, which then needs no name that resolves.
  bool local = true;
  int open_mpi_major = 4;
  /// Open MPI 5's daemons get it as an argument, by which they can be found: one whose mpirun dies
  /// while it reports in waits for ever.
  std::string daemon_mark = {};
  /// Inside a Slurm job: how many GPUs each step asks for on each node.
  unsigned gpus_per_node = 0;
  /// For a run that takes turns with another: how long its ranks may have to wait.
  std::optional<Seconds> longest_wait_for_turn = {};
};

/// Starts `program subcommand` once for each entry of `hosts`, with MPI ranks in that order, and
/// with `extra` in its environment.
Command launch_command(const Launcher& launcher, const Words& hosts, const std::string& subcommand,
                       const Environment& extra);

}  // namespace gpupath::launch

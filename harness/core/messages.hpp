// What the driver and the ranks say to each other through the launcher's standard streams.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/errors.hpp"
#include "core/plan.hpp"
#include "core/records.hpp"

namespace gpupath {

/// The GPU of a participant in a local case.
struct GpuUse {
  std::string bus_id;
  /// How many ranks of this launch may have it open.
  unsigned own_processes = 1;
};

/// To rank 0, one on each line of its standard input.
struct Job {
  Case subject;
  /// The MPI rank of each participant, or the one rank that runs them all.
  std::vector<int> members;
  /// In the order of the participants.
  std::vector<GpuUse> gpus = {};
};

/// One rank's part of the cluster, gathered at the start of a run in place.
struct RankReport {
  std::string hostname;
  Rank rank;
  /// A launcher may show each rank a different GPU.
  std::optional<Gpu> gpu;
  /// From the first rank of each host.
  std::optional<Node> node;
};

/// Left in the environment by `gpupath` for the `gpupath-rank` that replaces it.
struct Handover {
  static constexpr const char* variable = "GPUPATH_HANDOVER";

  RankSetup setup;
  /// For a rank that placed itself: where, and the transport that it chose.
  std::optional<RankReport> report = {};
  std::string transport = {};
  /// What went wrong while setting up. A rank that failed still joins MPI, to tell the others.
  std::string failure = {};
  bool bad_input = false;
};

/// The subcommand with which a rank starts a background load, given as JSON. Its standard input is
/// a socket: it answers each packet with the work done so far, and ends when that closes.
constexpr const char* load_subcommand = "_load";

/// Records are framed by a marker at the start of their line, since launchers and shell profiles
/// print on the same stream.
namespace frame {
constexpr std::string_view node = "@gpupath node ";
constexpr std::string_view libraries = "@gpupath libraries ";
constexpr std::string_view ready = "@gpupath ready";
constexpr std::string_view measurement = "@gpupath measurement ";
/// On standard error, from any rank that is about to end the launch.
constexpr std::string_view error = "gpupath: error: ";
}  // namespace frame

}  // namespace gpupath

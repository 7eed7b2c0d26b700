// Asks each host for its snapshot, in a process that can be abandoned if its GPU driver hangs.
#pragma once

#include <vector>

#include "core/node.hpp"
#include "launch/launcher.hpp"

namespace gpupath::launch {

/// The subcommand that prints the snapshot of the machine that it runs on.
constexpr const char* probe_subcommand = "_probe";
/// The argument with which gpupath-rank prints the versions of MPI and UCX.
constexpr const char* libraries_subcommand = "_libraries";

/// With no `hosts`, this machine. Throws EnvironmentError, naming the host that failed.
std::vector<Node> probe_hosts(const Launcher& launcher, const Words& hosts, Seconds timeout);

/// On this machine. It also shows, before anything is stored, that gpupath-rank can start.
Environment probe_libraries(const std::filesystem::path& rank_program,
                            const Environment& environment, Seconds timeout);

}  // namespace gpupath::launch

#include "launch/launcher.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace gpupath::launch {
namespace {

void append(Words& words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
}

/// What ssh would not carry to a remote rank.
Words forwarded_variables(const Launcher& launcher, const Environment& extra) {
  Words names{"LD_LIBRARY_PATH"};
  // Slurm gives each node a mask of its own.
  if (!launcher.environment.contains("SLURM_JOB_ID")) {
    append(names, {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER"});
  }
  std::erase_if(names, [&](const auto& name) { return !launcher.environment.contains(name); });
  for (const auto& variable : extra) names.push_back(variable.first);
  return names;
}

Words mpirun_arguments(const Launcher& launcher, const Words& hosts, const std::string& subcommand,
                       const Environment& extra) {
  // gpupath binds the ranks itself, and may need more of them than mpirun counts cores.
  Words arguments{launcher.mpirun, "--bind-to", "none", "--oversubscribe"};
  if (launcher.as_root) arguments.emplace_back("--allow-run-as-root");
  // Open MPI 5 holds back the start of a long line, and may then put it before another stream's.
  if (launcher.open_mpi_major >= 5) append(arguments, {"--output", ":raw"});
  // A context for each host, since that alone fixes the order of ranks in Open MPI 4 and 5 alike.
  for (auto first = hosts.begin(); first != hosts.end();) {
    const auto last = std::find_if(first, hosts.end(), [&](auto& host) { return host != *first; });
    if (first != hosts.begin()) arguments.emplace_back(":");
    append(arguments, {"-n", std::to_string(last - first)});
    if (!launcher.local) append(arguments, {"--host", fmt::format("{}:{}", *first, last - first)});
    for (const auto& name : forwarded_variables(launcher, extra)) append(arguments, {"-x", name});
    append(arguments, {launcher.program, subcommand});
    first = last;
  }
  return arguments;
}

Words srun_arguments(const Launcher& launcher, const Words& hosts, const std::string& subcommand) {
  // --whole gives the step all of the job's CPUs on each node, for gpupath to divide.
  Words arguments{"srun",
                  "--mpi=pmix",
                  "--cpu-bind=none",
                  "--gpu-bind=none",
                  "--whole",
                  "--overlap",
                  "--overcommit",
                  "--kill-on-bad-exit",
                  "--export=ALL",
                  "--input=0",
                  fmt::format("--ntasks={}", hosts.size())};
  if (launcher.local) {
    arguments.emplace_back("--nodes=1");
  } else {
    append(arguments, {fmt::format("--nodes={}", std::set(hosts.begin(), hosts.end()).size()),
                       "--distribution=arbitrary", "--nodelist=" + join(hosts, ",")});
  }
  append(arguments, {launcher.program, subcommand});
  return arguments;
}

}  // namespace

Command launch_command(const Launcher& launcher, const Words& hosts, const std::string& subcommand,
                       const Environment& extra) {
  const bool srun = launcher.kind == LauncherKind::srun;
  Command command{srun ? srun_arguments(launcher, hosts, subcommand)
                       : mpirun_arguments(launcher, hosts, subcommand, extra),
                  launcher.environment};
  std::erase_if(command.env, [&](const auto& variable) {
    const auto& name = variable.first;
    // A shell that srun started has the first kind; the second would override the layout here.
    return (name.starts_with("PMIX_") && !name.starts_with("PMIX_MCA_")) ||
           (srun && name == "SLURM_NTASKS_PER_NODE");
  });
  if (!srun && launcher.open_mpi_major >= 5 && !launcher.daemon_mark.empty())
    command.env["PRTE_MCA_gpupath_mark"] = launcher.daemon_mark;
  for (const auto& [name, value] : extra) command.env[name] = value;
  return command;
}

}  // namespace gpupath::launch

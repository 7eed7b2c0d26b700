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
  // --whole and --mem=0 give the step all that the job has on each node, for gpupath to divide.
  Words arguments{"srun",
                  "--mpi=pmix",
                  "--cpu-bind=none",
                  "--gpu-bind=none",
                  "--whole",
                  "--mem=0",
                  "--overlap",
                  "--overcommit",
                  "--kill-on-bad-exit",
                  "--export=ALL",
                  "--input=0",
                  fmt::format("--ntasks={}", hosts.size())};
  // A step that names no GPUs would get the job's own request, such as its total.
  if (launcher.gpus_per_node > 0)
    arguments.push_back(fmt::format("--gpus-per-node={}", launcher.gpus_per_node));
  if (launcher.local) {
    arguments.emplace_back("--nodes=1");
  } else {
    append(arguments, {"--distribution=arbitrary", "--nodelist=" + join(hosts, ",")});
  }
  append(arguments, {launcher.program, subcommand});
  return arguments;
}

/// srun reads these as options: those of the job, or of a step that started this shell. mpirun
/// starts its daemons through srun too.
bool shapes_a_step(std::string_view name) {
  constexpr auto prefixes =
      in_order("SLURM_GPUS", "SLURM_GPU_", "SLURM_GRES", "SLURM_TRES_", "SLURM_CPUS_PER_",
               "SLURM_CPU_BIND", "SLURM_MEM_", "SLURM_NTASKS", "SLURM_NPROCS", "SLURM_THREADS",
               "SLURM_HINT", "SLURM_DISTRIBUTION", "SLURM_DIST_", "SLURM_EXACT", "SLURM_EXCLUSIVE",
               "SLURM_HOSTFILE", "SLURM_ARBITRARY_NODELIST", "SLURM_LABELIO", "SLURM_STD",
               "SRUN_CPUS_PER_TASK", "SRUN_INPUT", "SRUN_OUTPUT", "SRUN_ERROR");
  return std::ranges::any_of(prefixes,
                             [&](std::string_view prefix) { return name.starts_with(prefix); });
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
    // A shell that srun started has the first kind.
    return (name.starts_with("PMIX_") && !name.starts_with("PMIX_MCA_")) || shapes_a_step(name);
  });
  // As a flag beside an arbitrary layout, the count is refused from Slurm 23.11.4. Left alone,
  // older versions take the job's.
  if (srun)
    command.env["SLURM_NNODES"] = command.env["SLURM_JOB_NUM_NODES"] =
        std::to_string(std::set(hosts.begin(), hosts.end()).size());
  if (!srun && launcher.gpus_per_node > 0)
    command.env["SLURM_GPUS_PER_NODE"] = std::to_string(launcher.gpus_per_node);
  if (!srun && launcher.open_mpi_major >= 5 && !launcher.daemon_mark.empty())
    command.env["PRTE_MCA_gpupath_mark"] = launcher.daemon_mark;
  for (const auto& [name, value] : extra) command.env[name] = value;
  return command;
}

}  // namespace gpupath::launch

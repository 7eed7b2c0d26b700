#include "launch/launcher.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "fabric/open_mpi.hpp"
#include "gpu/device.hpp"

namespace gpupath::launch {
namespace {

/// What ssh would not carry to a remote rank.
Words forwarded_variables(const Launcher& launcher, const Environment& extra) {
  Words names{"LD_LIBRARY_PATH"};
  // Slurm gives each node a mask of its own.
  if (!launcher.environment.contains("SLURM_JOB_ID")) {
    append(names, {gpu::selection_variables.begin(), gpu::selection_variables.end()});
  }
  std::erase_if(names, [&](const auto& name) { return !launcher.environment.contains(name); });
  for (const auto& variable : extra) names.push_back(variable.first);
  return names;
}

Words mpirun_arguments(const Launcher& launcher, const Words& hosts, const std::string& subcommand,
                       const Environment& extra) {
  return fabric::mpirun_arguments({launcher.mpirun, launcher.open_mpi_major, launcher.as_root},
                                  launcher.local ? Words(hosts.size()) : hosts,
                                  forwarded_variables(launcher, extra),
                                  {launcher.program, subcommand});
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
    command.env[fabric::daemon_mark_variable] = launcher.daemon_mark;
  for (const auto& [name, value] : extra) command.env[name] = value;
  return command;
}

}  // namespace gpupath::launch

#include <fmt/format.h>

#include <iostream>

#include "cli/commands.hpp"
#include "cli/installation.hpp"
#include "cli/recorder.hpp"
#include "config/hosts.hpp"
#include "config/planner.hpp"
#include "launch/host_probe.hpp"
#include "launch/supervisor.hpp"
#include "report/plan_view.hpp"
#include "topology/placement.hpp"

namespace gpupath::cli {
namespace {

/// None for this machine alone.
Words choose_hosts(const RunOptions& options, const Environment& environment) {
  if (const auto& file = options.hostfile) {
    return config::parse_hostfile(read_text_file(*file, "hostfile", Bytes{16U << 20U}), *file);
  }
  const auto list = options.hosts ? options.hosts : lookup(environment, "SLURM_JOB_NODELIST");
  return list ? config::parse_host_list(*list) : Words{};
}

Words command_lines(const launch::Launcher& launcher, const std::vector<Launch>& launches,
                    const Cluster& cluster) {
  Words lines;
  for (const auto& each : launches) {
    lines.push_back(shell_command(launch::command_for(launcher, each, cluster).arguments));
  }
  return lines;
}

/// Each repeat goes through all launches, so that drift falls on every transport alike. Returns
/// whether all of them started.
bool run_launches(const launch::Launcher& launcher, const std::vector<Launch>& launches,
                  const Plan& plan, Recorder& recorder) {
  bool all_started = true;
  for (unsigned repeat = 0; repeat < plan.repeats; ++repeat) {
    for (std::size_t i = 0; i < launches.size(); ++i) {
      const auto log_name = fmt::format("logs/launch-{}-repeat-{}.log", i + 1, repeat + 1);
      const auto log = recorder.writer().create(log_name);
      const launch::Listener listener{
          .starting = [&](const Case& subject) { recorder.starting(subject); },
          .finished =
              [&](Measurement measurement) {
                measurement.repeat = repeat;
                recorder.finished(measurement);
              },
          .log = [&](std::string_view line) { log.write(std::string(line) + "\n", log_name); },
          .log_name = log_name};
      if (!launch::supervise(launcher, launches[i], plan, listener)) all_started = false;
    }
  }
  return all_started;
}

}  // namespace

ExitStatus execute(const RunOptions& options) {
  const auto loaded = load_config(options.config);
  auto launcher = local_launcher();
  const auto hosts = choose_hosts(options, launcher.environment);
  launcher.kind = options.launcher.value_or(launch::LauncherKind::mpirun);
  launcher.local = hosts.empty();
  if (launcher.kind == launch::LauncherKind::srun &&
      !launcher.environment.contains("SLURM_JOB_ID")) {
    throw InputError("--launcher srun needs an allocation; run gpupath inside salloc or sbatch");
  }
  if (options.output) store::require_unused(*options.output);

  launch::catch_interrupts();
  auto cluster =
      topology::place_cluster(launch::probe_hosts(launcher, hosts, loaded.config.timeout));
  if (options.bind == launch::BindPolicy::inherit) {
    for (auto& rank : cluster.ranks) rank.unbind();
  }
  const auto plan = config::make_plan(loaded.config, std::move(cluster));
  const auto launches = launch::group_launches(plan, launcher.environment);
  if (options.dry_run) {
    report::print_plan(std::cout, plan, launches, command_lines(launcher, launches, plan.cluster));
    return ExitStatus::fine;
  }

  const auto versions = launch::probe_libraries(rank_program(), launcher.environment, plan.timeout);
  Recorder recorder(options, loaded, plan, versions);
  bool all_started = false;
  try {
    all_started = run_launches(launcher, launches, plan, recorder);
  } catch (const launch::Interrupted&) {
    recorder.conclude();
    throw;
  }
  const auto status = recorder.conclude();
  return all_started ? status : ExitStatus::bad_environment;
}

}  // namespace gpupath::cli

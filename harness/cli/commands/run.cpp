#include <fmt/format.h>

#include <csignal>
#include <iostream>

#include "cli/commands/commands.hpp"
#include "cli/run_start.hpp"
#include "config/hosts.hpp"
#include "launch/preflight.hpp"
#include "launch/slurm.hpp"
#include "plan/run_time.hpp"
#include "plan/search_plan.hpp"
#include "report/formats/plan_view.hpp"
#include "run/driver.hpp"
#include "run/recorder.hpp"
#include "run/supervisor.hpp"
#include "topology/placement.hpp"

namespace gpupath::cli {
namespace {

/// None for this machine alone.
Words choose_hosts(const RunOptions& options, const Environment& environment,
                   const std::optional<Run>& stored) {
  if (const auto& file = options.hostfile) {
    return config::parse_hostfile(read_text_file(*file, "hostfile", Bytes{16U << 20U}), *file);
  }
  const auto list = options.hosts ? options.hosts : lookup(environment, "SLURM_JOB_NODELIST");
  return list ? config::parse_host_list(*list) : stored ? stored->info.hosts : Words{};
}

/// One number for all steps, so that each sees the GPUs that the probe saw.
unsigned gpus_for_each_step(const Environment& environment) {
  const auto counts = launch::job_gpus(environment);
  if (counts.empty()) return 0;
  const auto [least, most] = std::ranges::minmax(counts);
  if (least > 0 && least < most) {
    std::cerr << fmt::format(
        "gpupath: warning: this job has {} to {} GPUs on a node, so only {} of each are tested; "
        "ask with --gpus-per-node\n",
        least, most, least);
  }
  return least;
}

/// A run goes on without bad hosts, unless that would turn its tests between hosts into others.
launch::Preflight check_hosts(const launch::Launcher& launcher, const Words& hosts,
                              const config::Config& config) {
  auto found = launch::check_hosts(hosts, launch::probe_hosts(launcher, hosts, config.timeout));
  bool needed = found.nodes.size() < 2 && !found.unusable.empty();
  for (const auto& name : config::named_hosts(config))
    needed = needed || found.unusable.contains(name);
  if (needed) throw EnvironmentError(join(found.findings, "\n") + "\n" + found.advice);
  for (const auto& finding : found.findings)
    std::cerr << "gpupath: warning: " << printable(finding) << '\n';
  return found;
}

/// A host that never answered is in no plan, so a retry could not clear it.
void require_still_silent(const RunInfo& info, const launch::Preflight& checked) {
  for (const auto& entry : info.unanswered) {
    if (!checked.unusable.contains(entry.first))
      throw InputError(fmt::format(
          "{} answers now, but did not when this run was planned; start a new run with another -o",
          quote(entry.first)));
  }
}

/// A pod's name says nothing of the machine, so only the launcher goes on using it.
void name_pods_by_node(launch::Preflight& checked, Environment& addresses, Words& hosts) {
  Environment names;
  for (const auto& node : checked.nodes) {
    if (node.pod.empty()) continue;
    addresses[node.name] = node.pod;
    names[node.pod] = node.name;
  }
  if (names.empty()) return;
  for (auto& host : hosts) host = lookup(names, host).value_or(host);
  for (auto& [pod, why] : checked.unusable)
    why += fmt::format(
        "; '{}' names its node",
        shell_command(Words{"kubectl", "get", "pod", split(pod, '.').front(), "-o", "wide"}));
}

void print_dry_run(const launch::Launcher& launcher, const std::vector<Launch>& launches,
                   const Plan& plan) {
  Words lines;
  for (const auto& each : launches) lines.push_back(run::command_for(launcher, each, plan).shown);
  report::print_plan(std::cout, plan, launches, lines, plan::estimate_time(plan, launches));
}

/// The other side may have two steps in a row, and each may hang and be cleaned up after.
Seconds longest_wait_for_turn(const Plan& plan) {
  auto longest = plan.timeout;
  for (const auto& each : plan.cases) longest = std::max(longest, each.time_limit);
  for (const auto& each : plan.all_pairs_tests) longest = std::max(longest, each.all.time_limit);
  return 2 * (longest + plan.timeout + Seconds{15});
}

[[noreturn]] void stop_before_time_limit(const RunOptions& options, const run::Recorder& recorder) {
  // A job that got nowhere would be requeued for ever.
  const bool requeued = options.requeue && recorder.made_progress();
  if (requeued) launch::requeue_job(process_environment());
  const Words again{"gpupath", "run", "--resume", "-o", recorder.writer().directory()};
  throw EnvironmentError(
      "stopped before the time limit; " +
      (requeued ? "the job is requeued" : "to go on, run: " + printable(shell_command(again))));
}

}  // namespace

ExitStatus execute(const RunOptions& options) {
  RunStart start(options);
  auto settings = local_settings();
  RunInfo known;
  known.hosts = choose_hosts(options, settings.environment, start.stored);
  settings.local = known.hosts.empty();
  settings.site = options.site;
  const auto owner = launch::make_launcher(options.launcher, std::move(settings));
  auto& launcher = *owner;
  launch::catch_interrupts();
  launch::warn_before_time_limit(launcher.settings.environment);
  launcher.settings.gpus_per_node = gpus_for_each_step(launcher.settings.environment);
  auto checked = check_hosts(launcher, known.hosts, start.loaded.config);
  if (start.stored && options.retry_failed) require_still_silent(start.stored->info, checked);
  name_pods_by_node(checked, launcher.settings.addresses, known.hosts);
  known.versions = checked.nodes.front().software;
  known.preflight = checked.findings;
  known.unanswered = checked.unusable;
  auto cluster = topology::place_cluster(std::move(checked.nodes));
  if (options.bind == plan::BindPolicy::inherit)
    std::ranges::for_each(cluster.ranks, &Rank::unbind);
  if (start.purpose == Purpose::locate) start.prepare_search(options, cluster);
  auto plan = start.make_plan(known.hosts, std::move(cluster));
  if (start.purpose == Purpose::locate) add_gpu_checks(plan);
  const auto launches =
      (start.purpose == Purpose::locate ? plan::screening_launches : plan::group_launches)(
          plan, launcher.settings.environment);
  if (options.dry_run) {
    print_dry_run(launcher, launches, plan);
    return ExitStatus::fine;
  }

  if (options.in_turns) launcher.settings.longest_wait_for_turn = longest_wait_for_turn(plan);
  schedule::Exclusions exclusions;
  for (const auto& [host, why] : checked.unusable) exclusions.leave_out(host, why);
  known.planned = cases_in_steps(launches);
  auto recorder = start.record(options, plan, known);
  bool all_started = false;
  try {
    all_started = run::run_launches(launcher, launches, plan, exclusions, recorder);
  } catch (const launch::Interrupted& interrupt) {
    if (interrupt.signal == SIGUSR1) stop_before_time_limit(options, recorder);
    conclude(recorder, options);
    throw;
  }
  launch::release_interrupts();
  const auto status = conclude(recorder, options, all_started);
  return status == ExitStatus::fine && !checked.unusable.empty() ? ExitStatus::failed_case : status;
}

}  // namespace gpupath::cli

#include <algorithm>
#include <iostream>

#include "cli/commands/commands.hpp"
#include "cli/inputs.hpp"
#include "cli/installation.hpp"
#include "launch/slurm.hpp"
#include "plan/planner.hpp"
#include "schedule/scheduler.hpp"
#include "store/results_directory.hpp"

namespace gpupath::cli {
namespace {

/// A login node is no guide to the job's nodes, so the time limit allows for a large one.
Node large_node() {
  constexpr unsigned devices = 8;
  Node node;
  node.name = "node";
  for (unsigned socket = 0; socket < 2; ++socket) {
    auto& domain =
        node.numa.emplace_back(NumaDomain{socket, socket, {std::uint64_t{1} << 40U}, true, {}});
    for (unsigned core = 0; core < 64; ++core) domain.cores.push_back({socket * 64 + core});
  }
  for (unsigned i = 0; i < devices; ++i) {
    const PciLocation location{std::to_string(i), {}, i / 4, i / 4, {}};
    node.gpus.push_back({"GPU", location, {}, {}});
    node.nics.push_back({"nic" + location.bus_id, location, true});
  }
  return node;
}

Words run_command(const RunOptions& run) {
  Words words{gpupath_program(), "run"};
  append(words, run_arguments(run));
  words.push_back("--launcher=" + name_of(run.launcher.value_or(launch::LauncherKind::srun)));
  return words;
}

}  // namespace

ExitStatus execute(const SubmitOptions& options) {
  const auto& run = options.run;
  const auto config = load_config(run.config).config;
  if (run.output && !run.resume) store::require_unused(*run.output);
  const auto node = options.topology ? load_node(options.topology) : large_node();
  const auto plan = plan::make_plan(config, imagine_cluster(node, options.nodes, config));

  launch::JobRequest request{config.name, options.nodes,         0, {}, run_command(run),
                             run.output,  options.sbatch_options};
  // Half as much again for slow links and retests, and room for a few cases that hang.
  request.time_limit = 1.5 * plan::estimate_time(plan, plan::group_launches(plan, {})) +
                       4 * plan.timeout + std::chrono::minutes{2};
  const bool chosen = std::ranges::any_of(options.sbatch_options, [](const std::string& word) {
    return word.starts_with("--gpus") || word.starts_with("--gres") || word.starts_with("-G");
  });
  if (options.topology && !chosen) request.gpus_per_node = node.gpus.size();
  if (!options.topology && !chosen) {
    std::cerr
        << "gpupath: warning: the job asks for no GPU; add '-- --gpus-per-node=N', or --topology\n";
  }
  std::cout << (run.dry_run ? launch::job_script(request)
                            : launch::submit_job(request, process_environment()));
  return ExitStatus::fine;
}

}  // namespace gpupath::cli

#include <algorithm>
#include <iostream>

#include "cli/commands/commands.hpp"
#include "cli/inputs.hpp"
#include "cli/installation.hpp"
#include "config/hosts.hpp"
#include "config/secrets.hpp"
#include "launch/slurm.hpp"
#include "model/json/serialization.hpp"
#include "plan/planner.hpp"
#include "plan/run_time.hpp"
#include "plan/search_plan.hpp"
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
    auto& domain = node.numa.own().emplace_back(
        NumaDomain{socket, socket, {std::uint64_t{1} << 40U}, true, {}});
    for (unsigned core = 0; core < 64; ++core) domain.cores.push_back({socket * 64 + core});
  }
  for (unsigned i = 0; i < devices; ++i) {
    const PciLocation location{std::to_string(i), {}, i / 4, i / 4, {}};
    node.gpus.push_back({"GPU", location, {}, {}});
    node.nics.push_back({"nic" + location.bus_id, location, true});
  }
  return node;
}

Words search_arguments(const SearchOptions& search) {
  Words words;
  if (search.collective) words.push_back("--collective=" + *search.collective);
  if (search.memory) words.push_back(std::string("--memory=") + letter_of(search.memory->sender));
  if (search.switches)
    words.push_back("--switches=" + std::filesystem::absolute(*search.switches).string());
  return words;
}

Words job_command(const std::string& program, const RunOptions& run, const SearchOptions& search,
                  bool is_search) {
  Words words{program, is_search ? "locate" : "run"};
  auto own = run;
  if (is_search) own.config.file.reset();
  append(words, run_arguments(own));
  append(words, search_arguments(search));
  return words;
}

struct Sizing {
  Node node;
  config::Config config;
  Plan plan;
};

/// It also shows a mistake in the config now, and not when the job starts.
Sizing plan_for(const SubmitOptions& options, bool is_search, std::size_t nodes) {
  const auto& given = options.run.config;
  auto node = options.topology ? load_node(options.topology) : large_node();
  auto config = (is_search ? load_search(given, options.search, imagine_cluster(node, 2, {}))
                           : load_config(given))
                    .config;
  auto plan = plan::make_plan(config, imagine_cluster(node, nodes, config));
  if (is_search) add_gpu_checks(plan);
  return {std::move(node), std::move(config), std::move(plan)};
}

std::string submit_to_slurm(const SubmitOptions& options, bool is_search, unsigned nodes) {
  const auto& run = options.run;
  if (run.output && !run.resume) store::require_unused(*run.output);
  const auto [node, config, plan] = plan_for(options, is_search, nodes);
  auto command = job_command(gpupath_program(), run, options.search, is_search);
  command.push_back("--launcher=" + run.launcher.value_or("srun"));
  launch::JobRequest request{config.name, nodes, 0, {}, command, run.output, options.tool_options};
  // Half as much again for slow links and retests, which are most of a search, and room for a few
  // cases that hang.
  request.time_limit =
      (is_search ? 10 * plan::estimate_time(plan, plan::screening_launches(plan, {}))
                 : 1.5 * plan::estimate_time(plan, plan::group_launches(plan, {}))) +
      4 * plan.timeout + std::chrono::minutes{2};
  const bool chosen = std::ranges::any_of(options.tool_options, [](const std::string& word) {
    return word.starts_with("--gpus") || word.starts_with("--gres") || word.starts_with("-G");
  });
  if (options.topology && !chosen) request.gpus_per_node = node.gpus.size();
  if (!options.topology && !chosen) {
    std::cerr
        << "gpupath: warning: the job asks for no GPU; add '-- --gpus-per-node=N', or --topology\n";
  }
  return run.dry_run ? launch::job_script(request)
                     : launch::submit_job(request, process_environment());
}

/// The user's command, as the run in the pod will store it.
Words stored_command(const RunOptions& run) {
  RunInfo info;
  info.command = run.command;
  info.overrides = run.config.assignments;
  info.config = "{}";
  config::hide_secrets(info);
  info.command.erase(std::ranges::find(info.command, "--"), info.command.end());
  std::erase(info.command, "--dry-run");
  return info.command;
}

void add_resources(const SubmitOptions& options, const Node& node, Words& resources) {
  const auto is_gpu = [](const std::string& each) { return contains(lowercase(each), "gpu"); };
  if (options.topology && !node.gpus.empty() && std::ranges::none_of(resources, is_gpu))
    resources.push_back("nvidia.com/gpu=" + std::to_string(node.gpus.size()));
  if (std::ranges::none_of(resources, is_gpu))
    std::cerr << "gpupath: warning: the job asks for no GPU; add --resource nvidia.com/gpu=N\n";
  if (std::ranges::none_of(resources,
                           [&](auto& each) { return contains(each, "/") && !is_gpu(each); }))
    std::cerr << "gpupath: warning: the job asks for no RDMA NIC, and may see only the pods' own "
                 "network; add the site's, as in --resource rdma/ib=1\n";
}

std::string submit_to_kubernetes(const SubmitOptions& options, bool is_search, const Words& nodes,
                                 std::size_t count) {
  auto run = options.run;
  auto search = options.search;
  if (run.resume)
    throw InputError("--resume: new pods are not the hosts of the stored run; submit a new one");
  const auto sizing = plan_for(options, is_search, count);
  launch::MpiJob job{.name = launch::job_name(sizing.config.name, utc_now()),
                     .image = *std::exchange(run.site.container, {}),
                     .workers = count,
                     .nodes = nodes,
                     .command = {},
                     .output = run.output,
                     .files = {},
                     .options = options.kubernetes};
  const auto bring = [&](std::optional<std::string>& file, const std::string& name) {
    job.files[name] = read_text_file(find_config(*file), "file", Bytes{16U << 20U});
    file = std::filesystem::path(launch::job_files_directory) / name;
  };
  // A config without a name of its own takes its file's.
  if (run.config.file && !is_search)
    bring(run.config.file, launch::plain_name(sizing.config.name) + ".yaml");
  if (search.switches) bring(search.switches, "switches");
  job.command = job_command("gpupath", run, search, is_search);
  job.command.push_back("--submitted-as=" + encode(stored_command(options.run)));
  add_resources(options, sizing.node, job.options.resources);
  return run.dry_run ? launch::job_manifest(job)
                     : launch::apply_job(job, options.tool_options, process_environment());
}

}  // namespace

ExitStatus execute(const SubmitOptions& options) {
  const auto& run = options.run;
  const bool is_search = run.config.file == "locate" && !std::filesystem::is_regular_file("locate");
  if (!is_search && !search_arguments(options.search).empty())
    throw InputError("--collective, --memory and --switches are for 'submit locate'");
  if (!options.nodes && !run.hosts)
    throw InputError("--nodes is required; see 'gpupath submit --help'");
  const auto named = run.hosts ? config::parse_host_list(*run.hosts) : Words{};
  const auto count = run.hosts ? static_cast<unsigned>(named.size()) : *options.nodes;
  if (is_search && count < 2) throw InputError("--nodes: a search needs two hosts, and best four");
  std::cout << (options.on_kubernetes ? submit_to_kubernetes(options, is_search, named, count)
                                      : submit_to_slurm(options, is_search, count));
  return ExitStatus::fine;
}

}  // namespace gpupath::cli

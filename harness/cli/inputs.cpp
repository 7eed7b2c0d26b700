#include "cli/inputs.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "analysis/ceilings/ceiling.hpp"
#include "benchmarks/registry.hpp"
#include "build_settings.hpp"
#include "cli/installation.hpp"
#include "launch/host_probe.hpp"
#include "launch/lifetime.hpp"
#include "plan/health_plan.hpp"
#include "plan/search_plan.hpp"
#include "readers/anonymous.hpp"
#include "topology/placement.hpp"
#include "topology/probe.hpp"
#include "topology/snapshot.hpp"

namespace gpupath::cli {

LoadedConfig load_config(const ConfigOptions& options) {
  const config::Source source{
      .file = options.file.value_or(RunInfo::survey),
      .text = options.file ? read_text_file(find_config(*options.file), "config", Bytes{1U << 20U})
                           : build::survey,
      .assignments = options.assignments,
      .transport = options.transport};
  return {source, config::load(source, benchmarks::specs())};
}

LoadedConfig load_config(const RunInfo& info) {
  const config::Source source{info.name, info.config, info.overrides, info.transport};
  return {source, config::load(source, benchmarks::specs())};
}

LoadedConfig load_search(const ConfigOptions& given, const SearchOptions& search,
                         const Cluster& cluster) {
  const config::Source source{
      "locate",
      plan::search_config(cluster, search.collective, search.memory, given.transport.has_value()),
      given.assignments, given.transport};
  auto config = config::load(source, benchmarks::specs());
  const auto is_one_figure = [](const config::Test& test) {
    return test.sizes.size() == 1 && test.parameters.size() == 1;
  };
  if (config.repeats > 1 || !std::ranges::all_of(config.tests, is_one_figure))
    throw InputError("--set: a search takes one value of each key, and no repeats");
  return {source, std::move(config)};
}

ConfigOptions config_in_place(const RunOptions& options) {
  auto given = options.config;
  if (options.search && !given.transport) given.transport = Transport{}.name;
  return given;
}

void add_gpu_checks(Plan& plan) {
  plan::add_gpu_copies(plan);
  // Only copies of one size can be held against each other.
  std::map<std::string, Bytes> sizes;
  for (const auto& each : plan.cases) {
    if (each.local())
      sizes[each.benchmark] =
          std::max(sizes[each.benchmark], analysis::size_to_rate(plan.cluster, each));
  }
  for (auto& each : plan.cases) {
    if (each.local()) each.size = sizes[each.benchmark];
  }
}

launch::LaunchSettings local_settings() {
  return {.mpirun = mpirun_program(),
          .program = gpupath_program(),
          .environment = process_environment(),
          .as_root = ::geteuid() == 0,
          .open_mpi_major = build::open_mpi_major,
          .mark = fmt::format("gpupath-driver-{}-{:x}", launch::own_identity(),
                              stable_hash(topology::identity_of_boot("/")))};
}

Node load_node(const std::optional<std::string>& topology_file) {
  if (topology_file) return topology::read_topology_file(*topology_file);
  return launch::probe_here(*launch::make_launcher({}, local_settings()), config::Config{}.timeout);
}

readers::ImportedResults read_files(const Words& files,
                                    const std::optional<std::string>& topology_file,
                                    bool anonymous) {
  readers::ImportedResults imported;
  if (topology_file) imported.nodes.push_back(load_node(topology_file));
  Words pastes;
  for (const auto& file : files) {
    auto text = read_text_file(file == "-" ? "/dev/stdin" : file, "file", Bytes{1U << 30U});
    if (trim(text).starts_with('<') && contains(text, "<topology")) {
      imported.nodes.push_back(load_node(file));
    } else {
      readers::read_paste(file == "-" ? "stdin" : file, text, imported);
      if (anonymous) pastes.push_back(std::move(text));
    }
  }
  if (anonymous) {
    if (!imported.nodes.empty())
      throw InputError("--anonymize takes only pasted text, and no topology file");
    readers::Anonymizer names(std::exchange(imported, {}));
    for (std::size_t i = 0; i < pastes.size(); ++i)
      readers::read_paste(fmt::format("paste{}", i + 1), names.apply(pastes[i]), imported);
  }
  if (!files.empty()) readers::require_usable(imported);
  return imported;
}

Cluster imagine_cluster(const Node& node, std::size_t count, const config::Config& config) {
  const auto names = config::named_hosts(config);
  if (names.size() > count)
    throw InputError(
        fmt::format("the config names {0} hosts; plan it with --nodes {0}", names.size()));
  constexpr std::size_t most_ranks = 200'000;
  auto one = topology::place_cluster({node});
  if (const auto each = one.ranks.size(); count * each > most_ranks)
    throw InputError(fmt::format(
        "--nodes: a plan holds up to {} ranks, which is {} of these nodes; plan a part at a time",
        most_ranks, most_ranks / each));
  one.nodes.front().share_devices();
  std::vector<Node> nodes(count, one.nodes.front());
  for (std::size_t i = 0; i < count; ++i) {
    if (i < names.size()) {
      nodes[i].name = names[i];
    } else if (count > 1) {
      nodes[i].name += fmt::format("-{}", i + 1);
    }
  }
  return topology::place_cluster(std::move(nodes));
}

}  // namespace gpupath::cli

#include <fmt/format.h>

#include <iostream>

#include "cli/commands.hpp"
#include "cli/inputs.hpp"
#include "config/planner.hpp"
#include "report/plan_view.hpp"
#include "topology/placement.hpp"

namespace gpupath::cli {
namespace {

/// Imagined nodes take the names that the config gives to hosts, then numbers.
void name_nodes(std::vector<Node>& nodes, const config::Config& config) {
  Words names;
  for (const auto& test : config.tests) {
    for (const auto* hosts : {&test.from, &test.to}) {
      for (const auto& host : *hosts) add_once(names, host.text);
    }
  }
  if (names.size() > nodes.size()) {
    throw InputError(
        fmt::format("the config names {0} hosts; plan it with --nodes {0}", names.size()));
  }
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (i < names.size()) {
      nodes[i].name = names[i];
    } else if (nodes.size() > 1) {
      nodes[i].name += fmt::format("-{}", i + 1);
    }
  }
}

}  // namespace

ExitStatus execute(const PlanOptions& options) {
  const auto config = load_config(options.config).config;
  std::vector<Node> nodes(options.nodes, load_node(options.topology));
  name_nodes(nodes, config);
  const auto plan = config::make_plan(config, topology::place_cluster(std::move(nodes)));
  const auto launches = launch::group_launches(plan, process_environment());
  report::print_plan(std::cout, plan, launches, {});
  return ExitStatus::fine;
}

}  // namespace gpupath::cli

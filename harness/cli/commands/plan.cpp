#include <algorithm>
#include <iostream>

#include "cli/commands/commands.hpp"
#include "cli/inputs.hpp"
#include "plan/planner.hpp"
#include "plan/run_time.hpp"
#include "report/formats/plan_view.hpp"
#include "schedule/scheduler.hpp"

namespace gpupath::cli {
namespace {

/// Beyond this many, the cases inside a node are planned for one, which stands for all.
constexpr unsigned most_nodes_in_full = 64;

bool is_inside_a_node(const config::Test& test) {
  return (test.benchmark.layout != Layout::pair && !test.benchmark.collective) ||
         (test.patterns == std::vector{Pattern::gpu_pairs} && test.from.empty() && test.to.empty());
}

}  // namespace

ExitStatus execute(const PlanOptions& options) {
  auto config = load_config(options.config).config;
  const auto node = load_node(options.topology);
  const auto environment = process_environment();
  report::PlanTotals totals;
  Plan of_one_node;
  std::vector<Launch> its_launches;
  if (options.nodes > most_nodes_in_full) {
    auto inside = config;
    inside.hosts.clear();
    std::erase_if(inside.tests, std::not_fn(is_inside_a_node));
    std::erase_if(config.tests, is_inside_a_node);
    of_one_node = plan::make_plan(inside, imagine_cluster(node, 1, inside));
    its_launches = plan::outline_launches(of_one_node, environment);
    totals.add(of_one_node, its_launches, plan::estimate_time(of_one_node, its_launches),
               options.nodes);
  }
  auto plan = plan::make_plan(config, imagine_cluster(node, options.nodes, config));
  const auto launches = plan::outline_launches(plan, environment);
  totals.add(plan, launches, plan::estimate_time(plan, launches));
  report::print_hosts(std::cout, plan.cluster);
  report::print_launches(std::cout, plan, launches, {});
  if (!its_launches.empty() || !of_one_node.skipped.empty()) {
    std::cout << "On each of the " << options.nodes << " hosts:\n";
    report::print_launches(std::cout, of_one_node, its_launches, {});
  }
  report::print_totals(std::cout, totals);
  return ExitStatus::fine;
}

}  // namespace gpupath::cli

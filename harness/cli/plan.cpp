#include <iostream>

#include "cli/commands.hpp"
#include "cli/inputs.hpp"
#include "config/planner.hpp"
#include "launch/agenda.hpp"
#include "report/plan_view.hpp"

namespace gpupath::cli {

ExitStatus execute(const PlanOptions& options) {
  const auto config = load_config(options.config).config;
  const auto plan = config::make_plan(
      config, imagine_cluster(load_node(options.topology), options.nodes, config));
  const auto launches = launch::group_launches(plan, process_environment());
  report::print_plan(std::cout, plan, launches, {}, launch::estimate_time(plan, launches));
  return ExitStatus::fine;
}

}  // namespace gpupath::cli

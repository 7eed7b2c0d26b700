#include <iostream>

#include "cli/commands/commands.hpp"
#include "cli/inputs.hpp"
#include "plan/planner.hpp"
#include "report/formats/plan_view.hpp"
#include "schedule/scheduler.hpp"

namespace gpupath::cli {

ExitStatus execute(const PlanOptions& options) {
  const auto config = load_config(options.config).config;
  const auto plan =
      plan::make_plan(config, imagine_cluster(load_node(options.topology), options.nodes, config));
  const auto launches = plan::group_launches(plan, process_environment());
  report::print_plan(std::cout, plan, launches, {}, plan::estimate_time(plan, launches));
  return ExitStatus::fine;
}

}  // namespace gpupath::cli

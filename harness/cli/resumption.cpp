#include "cli/resumption.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "config/plan_changes.hpp"
#include "config/planner.hpp"

namespace gpupath::cli {
namespace {

std::string host_change(const RunInfo& info, const Words& hosts, const Cluster& cluster) {
  // This machine alone is known by its own name.
  const auto before = info.hosts.empty() ? Words{info.cluster.nodes.at(0).name} : info.hosts;
  const auto now = hosts.empty() ? Words{cluster.nodes.at(0).name} : hosts;
  for (const auto& host : before) {
    if (std::ranges::count(now, host) == 0) return "it no longer has the host " + host;
  }
  for (const auto& host : now) {
    if (std::ranges::count(before, host) == 0) return "it now has the host " + host;
  }
  return {};
}

std::string variable_change(const Environment& before, const Environment& now) {
  for (const auto* side : {&before, &now}) {
    for (const auto& variable : *side) {
      const auto& name = variable.first;
      if (!name.starts_with("UCX_") || name.starts_with("UCX_LOG_") ||
          lookup(before, name) == lookup(now, name))
        continue;
      return fmt::format("{} was {}, and is now {}", name, lookup(before, name).value_or("unset"),
                         lookup(now, name).value_or("unset"));
    }
  }
  return {};
}

}  // namespace

Resumption::Resumption(const RunOptions& options) {
  if (options.resume) writer = store::ResultsWriter::reopen(options.output.value());
  if (writer) stored = store::read_run(writer->directory());
  const auto& given = options.config;
  loaded = stored && !given.file && given.assignments.empty() && !given.transport
               ? load_config(stored->info)
               : load_config(given);
  if (!stored && options.output) store::require_unused(*options.output);
}

Plan Resumption::make_plan(const Words& hosts, Cluster cluster) const {
  if (!stored) return config::make_plan(loaded.config, std::move(cluster));
  const auto& info = stored->info;
  auto plan = config::make_plan(loaded.config, info.cluster);
  for (const auto& change :
       {host_change(info, hosts, cluster), config::cluster_change(info.cluster, cluster),
        std::string(info.expect != loaded.config.expect ? "it expects something else" : ""),
        variable_change(info.environment, process_environment()),
        config::plan_change(config::make_plan(load_config(info).config, info.cluster), plan)}) {
    if (change.empty()) continue;
    throw InputError(
        fmt::format("cannot resume {}, since the plan changed: {}; undo that, or start a new run "
                    "with another -o",
                    quote(writer->directory().string()), printable(change)));
  }
  return plan;
}

}  // namespace gpupath::cli

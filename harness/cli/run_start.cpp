#include "cli/run_start.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iostream>

#include "analysis/verdict/acceptance.hpp"
#include "cli/installation.hpp"
#include "cli/terminal.hpp"
#include "fabric/variables.hpp"
#include "plan/changes.hpp"
#include "plan/planner.hpp"
#include "report/formats/formats.hpp"
#include "run/allow_list.hpp"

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
      if (!fabric::bears_on_figures(name) || lookup(before, name) == lookup(now, name)) continue;
      return fmt::format("{} was {}, and is now {}", name, lookup(before, name).value_or("unset"),
                         lookup(now, name).value_or("unset"));
    }
  }
  return {};
}

RunInfo describe_run(const RunOptions& options, const LoadedConfig& loaded, const Plan& plan,
                     RunInfo info) {
  info.name = loaded.config.name;
  info.label = options.label;
  info.started = utc_now();
  info.command = options.command;
  info.config = loaded.source.text;
  info.overrides = loaded.source.assignments;
  info.transport = loaded.source.transport;
  info.versions.merge(build_versions());
  info.environment = run::recordable(process_environment());
  info.cluster = plan.cluster;
  info.expect = loaded.config.expect;
  info.repeats = plan.repeats;
  info.planned = case_count(plan) * plan.repeats + plan.skipped.size();
  return info;
}

}  // namespace

RunStart::RunStart(const RunOptions& options) {
  if (options.resume) writer = store::ResultsWriter::reopen(options.output.value());
  if (writer) stored = store::read_run(writer->directory());
  const auto& given = options.config;
  loaded = stored && !given.file && given.assignments.empty() && !given.transport
               ? load_config(stored->info)
               : load_config(given);
  if (!stored && options.output) store::require_unused(*options.output);
}

Plan RunStart::make_plan(const Words& hosts, Cluster cluster) const {
  if (!stored) return plan::make_plan(loaded.config, std::move(cluster));
  const auto& info = stored->info;
  auto plan = plan::make_plan(loaded.config, info.cluster);
  for (const auto& change :
       {host_change(info, hosts, cluster), plan::cluster_change(info.cluster, cluster),
        std::string(info.expect != loaded.config.expect ? "it expects something else" : ""),
        variable_change(info.environment, process_environment()),
        plan::plan_change(plan::make_plan(load_config(info).config, info.cluster), plan)}) {
    if (change.empty()) continue;
    throw InputError(
        fmt::format("cannot resume {}, since the plan changed: {}; undo that, or start a new run "
                    "with another -o",
                    quote(writer->directory().string()), printable(change)));
  }
  return plan;
}

run::Recorder RunStart::record(const RunOptions& options, const Plan& plan, RunInfo known) {
  return {writer ? std::move(*writer)
                 : store::ResultsWriter(options.output,
                                        describe_run(options, loaded, plan, std::move(known))),
          stored, plan, terminal_width()};
}

ExitStatus conclude(run::Recorder& recorder) {
  const auto& directory = recorder.writer().directory();
  recorder.say("Results are in " + directory.string());
  const auto run = store::read_run(directory);
  report::print_table(std::cout, run, output_style());
  std::cout.flush();
  return recorder.any_failure() || analysis::judge_expectations(run).count(false) > 0
             ? ExitStatus::failed_case
             : ExitStatus::fine;
}

}  // namespace gpupath::cli

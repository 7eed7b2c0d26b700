#include <fmt/format.h>

#include <iostream>

#include "benchmarks/registry.hpp"
#include "cli/rank/commands.hpp"
#include "fabric/path_check.hpp"
#include "model/reason.hpp"
#include "mpi/agreement.hpp"
#include "plan/planner.hpp"

namespace gpupath::cli {
namespace {

/// OSU 7.4's counts, unless the user gave others.
FixedCounts osu_counts(const Case& subject, const DropInOptions& options) {
  const bool large = subject.size > Bytes{8192};
  const auto usual = subject.metric == Metric::latency
                         ? (large ? FixedCounts{10, 1000} : FixedCounts{100, 10'000})
                         : (large ? FixedCounts{2, 20} : FixedCounts{10, 100});
  return {options.warmup.value_or(usual.warmup), options.iterations.value_or(usual.operations)};
}

/// Rank 0 sends to rank 1, wherever they are. Throws Unsupported if any size cannot run.
std::vector<Case> plan_cases(const DropInOptions& options, Cluster cluster) {
  const auto specs = benchmarks::specs();
  const auto host_of = [&](std::size_t rank) {
    return config::Value{config::Value::Kind::scalar, "",
                         cluster.nodes[cluster.ranks[rank].node].name};
  };
  config::Config config;
  auto& test = config.tests.emplace_back();
  test.benchmark = *std::ranges::find(specs, options.benchmark, &BenchmarkSpec::name);
  test.sizes = size_range(options.smallest, options.largest);
  test.parameters = {options.parameters};
  test.memory = {options.memory};
  test.transports = {config::built_in_transport(options.path)};
  test.from = {host_of(0)};
  test.to = {host_of(1)};

  auto plan = plan::make_plan(config, std::move(cluster));
  if (!plan.skipped.empty()) throw Unsupported(plan.skipped.front().reason.text);
  for (auto& subject : plan.cases) subject.sampling.fixed = osu_counts(subject, options);
  return std::move(plan.cases);
}

}  // namespace

ExitStatus run_drop_in(engine::Worker& worker, const DropInOptions& options,
                       const Handover& handover) {
  const auto cluster = gather_cluster(worker.world(), handover);
  std::vector<Case> cases;
  mpi::agree(worker.world(), [&] {
    if (worker.world().rank() == 0) cases = plan_cases(options, cluster);
  });
  std::size_t done = 0;
  auto status = ExitStatus::fine;
  worker.serve(
      [&]() -> std::vector<Job> {
        if (done == cases.size() || status != ExitStatus::fine) return {};
        return {Job{cases[done], {0, 1}}};
      },
      [&](Measurement measurement) {
        fabric::enforce_path(cluster, measurement);
        const auto& subject = measurement.subject;
        if (!measurement.timing) {
          std::cerr << fmt::format("{}{}: {}\n", frame::error, describe(subject),
                                   measurement.reason.text);
          status = measurement.status == Status::failed ? ExitStatus::failed_case
                                                        : ExitStatus::bad_environment;
          return;
        }
        if (done++ == 0)
          std::cout << report::osu_header(subject, is_simulated(measurement), options.columns);
        std::cout << report::osu_row(measurement, options.columns) << std::flush;
      });
  return status;
}

}  // namespace gpupath::cli

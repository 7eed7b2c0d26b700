#include <fmt/format.h>

#include <iostream>
#include <numeric>

#include "benchmarks/registry.hpp"
#include "cli/rank/commands.hpp"
#include "config/config.hpp"
#include "fabric/path_check.hpp"
#include "model/shares.hpp"
#include "mpi/agreement.hpp"
#include "plan/rank_assignment.hpp"

namespace gpupath::cli {
namespace {

/// With -g, the processes of a host take its usable GPUs in turn.
Job place_gpus(const NcclTestsOptions& options, const Cluster& cluster) {
  const unsigned each = options.run.gpus;
  Job job{{options.benchmark,
           Metric::bandwidth,
           {},
           {},
           {},
           {},
           {.fixed = options.run.counts},
           Seconds{1e6}},
          std::vector<int>(cluster.ranks.size())};
  std::iota(job.members.begin(), job.members.end(), 0);
  std::map<std::size_t, std::set<unsigned>> taken;
  for (std::size_t index = 0; index < cluster.ranks.size() * each; ++index) {
    const auto& rank = cluster.ranks[index / each];
    const auto& node = cluster.nodes[rank.node];
    if (!rank.gpu) throw Unsupported(plan::no_gpu(node).text);
    auto gpu = each == 1 ? *rank.gpu : 0;
    while (each > 1 && gpu < node.gpus.size() &&
           (!node.gpus[gpu].unusable.empty() || taken[rank.node].contains(gpu)))
      ++gpu;
    if (gpu == node.gpus.size() || !taken[rank.node].insert(gpu).second)
      throw Unsupported(fmt::format(
          "{} has only {}, and each NCCL rank needs its own; lower -g, or start fewer processes",
          node.name, counted(taken[rank.node].size(), "usable GPU")));
    job.subject.participants.push_back({node.name, index / each, gpu});
    if (each > 1) job.gpus.push_back({node.gpus[gpu].pci.bus_id});
  }
  auto& settings = job.subject.kind.emplace<CollectiveSettings>(CollectiveSettings{
      Library::nccl, MemoryKind::device, config::built_in_transport(options.path),
      cluster.nodes.size() > 1 ? Scope::inter_node : Scope::intra_node});
  complete(settings, benchmarks::collective_of(job.subject), job.subject.participants.size());
  settings.gpus_per_process = each;
  return job;
}

struct TableCell {
  Parameters parameters;
  Bytes size;
};

/// In nccl-tests' order. A size that leaves a rank no element has no row.
std::vector<TableCell> list_cells(const NcclTestsOptions& options, Case subject) {
  const auto& collective = benchmarks::collective_of(subject);
  const auto& run = options.run;
  const auto ranks = subject.collective()->ranks;
  if (options.root >= ranks) throw InputError(fmt::format("-r: the ranks are 0 to {}", ranks - 1));
  const auto roots = collective.has_root() && !options.root ? ranks : 1;
  std::vector<TableCell> cells;
  const auto add_sizes = [&] {
    for (auto size = run.smallest; size <= run.largest;
         size = run.factor > 1 ? size * run.factor : size + run.step) {
      subject.size = size;
      const auto rounded = rounded_size(collective, subject);
      for (const auto& placing : rounded.count > 0 ? all_names<InPlace>() : Words{})
        cells.emplace_back(TableCell{subject.parameters, rounded}).parameters["in_place"] = placing;
    }
  };
  for (const auto type : options.types) {
    for (const auto operation :
         collective.reduces ? options.operations : std::vector{Operation::sum}) {
      for (unsigned root = 0; root < roots; ++root) {
        subject.parameters = {{"datatype", name_of(type)},
                              {"operation", name_of(operation)},
                              {"root", std::to_string(options.root.value_or(root))}};
        add_sizes();
      }
    }
  }
  if (cells.empty())
    throw InputError("-e: the largest size is less than one element for each rank");
  return cells;
}

}  // namespace

ExitStatus run_nccl_tests(engine::Worker& worker, const NcclTestsOptions& options,
                          const Handover& handover) {
  const auto cluster = gather_cluster(worker.world(), handover);
  Job job;
  std::vector<TableCell> cells;
  mpi::agree(worker.world(), [&] {
    if (worker.world().rank() != 0) return;
    job = place_gpus(options, cluster);
    cells = list_cells(options, job.subject);
  });
  report::NcclTestsTable table(options.run);
  std::size_t done = 0;
  bool stopped = false;
  auto status = ExitStatus::fine;
  worker.serve(
      [&]() -> std::vector<Job> {
        if (stopped || (options.cycles > 0 && done == cells.size() * options.cycles)) return {};
        const auto& cell = cells[done++ % cells.size()];
        job.subject.parameters = cell.parameters;
        job.subject.size = cell.size;
        return {job};
      },
      [&](Measurement measurement) {
        fabric::enforce_path(cluster, measurement);
        stopped = !measurement.timing && measurement.reason.cause != Cause::corrupt_data;
        if (!stopped) std::cout << table.add(measurement) << std::flush;
        if (measurement.timing) return;
        std::cerr << fmt::format("{}{}: {}\n", frame::error, describe(measurement.subject),
                                 measurement.reason.text);
        status = measurement.status == Status::failed ? ExitStatus::failed_case
                                                      : ExitStatus::bad_environment;
      });
  if (worker.world().rank() == 0 && !stopped) std::cout << table.footer() << std::flush;
  return status;
}

}  // namespace gpupath::cli

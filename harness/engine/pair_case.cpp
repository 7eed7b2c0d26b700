#include "engine/case_resources.hpp"
#include "engine/cases.hpp"
#include "engine/local_resources.hpp"
#include "engine/timers.hpp"
#include "mpi/agreement.hpp"
#include "mpi/pair_channel.hpp"

namespace gpupath::engine {
namespace {

/// Before a device pointer reaches MPI, which would crash on one that it cannot take.
void require_cuda_aware_mpi() {
  static const auto obstacle = mpi::gpu_memory_obstacle();
  if (!obstacle.empty()) throw Unsupported(obstacle);
}

}  // namespace

void run_pair_case(const Site& site, const Benchmark& benchmark, const Job& job,
                   Measurement& result) {
  const auto& group = site.group;
  const auto& subject = job.subject;
  const auto role = static_cast<std::size_t>(group.rank());
  auto& placement = result.placements.emplace_back(this_process());
  placement.cpus = site.binding.cpus();

  mpi::PairChannel channel(group);
  std::optional<CaseResources> resources;
  Body body;
  mpi::agree(group, [&] {
    auto* device = subject.participants.at(role).gpu ? &site.gpus.own() : nullptr;
    if (device != nullptr) {
      const auto info = device->info();
      placement.gpu_bus_id = info.bus_id;
      placement.gpu_name = info.name;
      require_cuda_aware_mpi();
    }
    body = benchmark.prepare(resources.emplace(subject, role, &channel, device));
    resources->refill();
  });
  auto timing = time_pair(group, body, subject);

  // What the timed operations left is checked. Then new bytes are sent and checked, because the
  // first check would also pass if only the warm-up had delivered anything.
  mpi::agree(group, [&] {
    resources->verify();
    resources->refill();
  });
  // An error inside an operation leaves the peer blocked, so it cannot be agreed on.
  body.operate(timing.window.value_or(1));
  mpi::agree(group, [&] { resources->verify(); });
  placement.page_numa = site.binding.page_nodes(resources->host_views());
  result.timing = std::move(timing);
}

}  // namespace gpupath::engine

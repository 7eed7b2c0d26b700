#include "engine/case_resources.hpp"
#include "engine/cases.hpp"
#include "engine/local_resources.hpp"
#include "engine/meter.hpp"
#include "engine/timers.hpp"
#include "mpi/agreement.hpp"
#include "mpi/pair_channel.hpp"

namespace gpupath::engine {

cuda::Device* take_seat(const Site& site, const Case& subject, Placement& placement) {
  placement.cpus = site.binding.cpus();
  if (!subject.participants.at(static_cast<std::size_t>(site.group.rank())).gpu) return nullptr;
  auto& device = site.gpus.own();
  const auto info = device.info();
  placement.gpu_bus_id = info.bus_id;
  placement.gpu_name = info.name;
  // Before a device pointer reaches MPI, which would crash on one that it cannot take.
  static const auto obstacle = mpi::gpu_memory_obstacle();
  if (!obstacle.empty()) throw Unsupported(obstacle);
  return &device;
}

void run_pair_case(const Site& site, const Benchmark& benchmark, const Job& job,
                   Measurement& result) {
  const auto& group = site.group;
  const auto& subject = job.subject;
  const auto role = static_cast<std::size_t>(group.rank());
  auto& placement = result.placements.emplace_back(this_process());

  mpi::PairChannel channel(group, choice<Wait>(subject.parameters, "wait") == Wait::sleep);
  std::optional<CaseResources> resources;
  Body body;
  mpi::agree(group, [&] {
    auto* device = take_seat(site, subject, placement);
    body = benchmark.prepare(resources.emplace(subject, role, &channel, device));
    resources->refill();
  });
  site.enter(Phase::timing);
  Meter meter(subject);
  auto timing =
      time_pair(group, body, subject, [&] { meter.start(channel.sent, channel.received); });
  meter.stop(channel.sent, channel.received, placement);
  site.enter(Phase::verification);

  // What the timed operations left is checked. Then new bytes are sent and checked, because the
  // first check would also pass if only the warm-up had delivered anything.
  mpi::agree(group, [&] {
    resources->verify();
    resources->refill();
  });
  // An error inside an operation leaves the peer blocked, so it cannot be agreed on.
  // Where all messages share a buffer, one of them fills it.
  body.operate(body.window && !body.window->may_shrink ? body.window->messages : 1);
  mpi::agree(group, [&] { resources->verify(); });
  placement.page_numa = site.binding.page_nodes(resources->host_views());
  result.timing = std::move(timing);
}

}  // namespace gpupath::engine

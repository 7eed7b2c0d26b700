#include "engine/cases.hpp"
#include "engine/local/local_resources.hpp"
#include "engine/messages/buffers.hpp"
#include "engine/messages/cost_meter.hpp"
#include "engine/messages/link_end.hpp"
#include "engine/messages/pair_timer.hpp"
#include "model/reason.hpp"
#include "mpi/agreement.hpp"

namespace gpupath::engine {

gpu::Device* open_own_gpu(const RankContext& context, const Case& subject, Placement& placement) {
  placement.cpus = context.binding.cpus();
  if (!subject.participants.at(static_cast<std::size_t>(context.group.rank())).gpu) return nullptr;
  auto& device = context.gpus.own();
  const auto info = device.info();
  placement.gpu_bus_id = info.bus_id;
  placement.gpu_name = info.name;
  // Before a device pointer reaches MPI, which would crash on one that it cannot take.
  static const auto obstacle = mpi::gpu_memory_obstacle();
  if (!obstacle.empty()) throw Unsupported(obstacle, Cause::no_gpu_support);
  return &device;
}

void run_pair_case(const RankContext& context, const Benchmark& benchmark, const Job& job,
                   Measurement& result) {
  const auto& group = context.group;
  const auto& subject = job.subject;
  const auto role = static_cast<std::size_t>(group.rank());
  auto& placement = result.placements.emplace_back(this_process());

  const auto& exchange = benchmark.spec.exchange;
  BytesMoved moved;
  std::optional<MessageBuffers> resources;
  std::optional<LinkEnd> end;
  mpi::agree(group, [&] {
    resources.emplace(subject, role, open_own_gpu(context, subject, placement));
    end.emplace(group, subject, exchange, Link{}, *resources, moved);
    resources->refill();
  });
  Body body{[&end = *end](unsigned messages) { end.operate(messages); }, {}, 1, 0};
  for (const auto [payload, direction] : exchange.steps) {
    if (payload == MessageStep::Payload::window) body.window = window_of(subject);
    if (direction == MessageStep::Direction::both) body.directions = 2;
    if (payload != MessageStep::Payload::acknowledgement) ++body.legs;
  }
  context.enter(Phase::timing);
  CostMeter meter(subject);
  auto timing = time_pair(group, body, subject, [&] { meter.start(moved); });
  meter.stop(moved, placement);
  context.enter(Phase::verification);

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
  placement.page_numa = context.binding.page_nodes(resources->host_views());
  result.timing = std::move(timing);
}

}  // namespace gpupath::engine

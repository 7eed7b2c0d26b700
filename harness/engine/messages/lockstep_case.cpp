#include "engine/cases.hpp"
#include "engine/local/local_resources.hpp"
#include "engine/messages/link_end.hpp"
#include "mpi/agreement.hpp"
#include "mpi/clock.hpp"
#include "topology/cpu_waits.hpp"

namespace gpupath::engine {

// Each rank is an end of one link. Every window starts after a barrier, and the time is the
// senders' mean.
void run_lockstep_case(const RankContext& context, const Benchmark& benchmark, const Job& job,
                       Measurement& result) {
  const auto& group = context.group;
  const auto& subject = job.subject;
  const auto role = static_cast<std::size_t>(group.rank());
  const auto& links = subject.messages()->links;
  const auto link =
      *std::ranges::find_if(links, [&](Link each) { return each.from == role || each.to == role; });
  auto& placement = result.placements.emplace_back(this_process());
  BytesMoved moved;
  std::optional<MessageBuffers> buffers;
  std::optional<LinkEnd> end;
  mpi::agree(group, [&] {
    buffers.emplace(subject, role, open_own_gpu(context, subject, placement));
    end.emplace(group, subject, benchmark.spec.exchange, link, *buffers, moved);
    buffers->refill();
  });

  context.enter(Phase::timing);
  const auto counts = subject.sampling.fixed.value();
  const auto messages = window_of(subject).messages;
  const auto barrier = context.mpi_groups.barrier(group);
  Seconds own{};
  const auto waits = topology::cpu_waits_so_far();
  for (unsigned i = 0; i < counts.warmup + counts.operations; ++i) {
    barrier();
    const auto start = mpi::now();
    end->operate(messages);
    if (i >= counts.warmup && link.from == role) own += mpi::now() - start;
  }
  topology::store_waits(topology::cpu_waits_since(waits), placement);
  Timing timing;
  for (const auto& of_rank : group.gather(std::span<const Seconds>(&own, 1)))
    timing.total += of_rank.front() / links.size();
  timing.bytes_per_operation = subject.size * messages * links.size();
  timing.operations = counts.operations;
  timing.samples = {timing.total / counts.operations};
  timing.stopped_by = StopReason::count;
  timing.window = messages;

  context.enter(Phase::verification);
  mpi::agree(group, [&] {
    buffers->verify();
    buffers->refill();
  });
  end->operate(messages);
  mpi::agree(group, [&] { buffers->verify(); });
  result.timing = std::move(timing);
}

}  // namespace gpupath::engine

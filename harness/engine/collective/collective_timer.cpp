#include "engine/collective/collective_timer.hpp"

#include <cmath>
#include <numeric>

#include "engine/sampling/stopping_rule.hpp"
#include "mpi/clock.hpp"

namespace gpupath::engine {
namespace {

class CollectiveTimer {
 public:
  CollectiveTimer(const mpi::Communicator& group, const CollectiveBody& body, StepCounter& steps)
      : group_(group), body_(body), steps_(steps) {}

  Timing sample_fixed(const Case& subject, const mpi::Communicator& together) {
    const auto counts = subject.sampling.fixed.value();
    // nccl-tests always makes one call more, and starts its clock after a barrier of all groups.
    if (body_.await) run(counts.warmup + 1);
    const auto launches = graph_launches_of(subject);
    std::function<void()> replay;
    if (launches > 0)
      body_.await([&] { replay = body_.capture([&] { repeat(body_.call, counts.operations); }); });
    if (body_.await) (void)together.minimum(0);
    const auto own = replay ? await(replay, launches) / counts.operations
                            : run(counts.operations, body_.await ? 0 : counts.warmup);
    Timing timing;
    for (const auto& of_rank : group_.gather(std::span(&own, 1))) {
      timing.samples.push_back(of_rank.front());
      timing.total += of_rank.front() * counts.operations / group_.size();
    }
    timing.operations = counts.operations;
    timing.stopped_by = StopReason::count;
    if (body_.await) sit_out(together);
    return timing;
  }

  Timing sample_adaptively(const Sampling& sampling, const mpi::Communicator& together) {
    const auto batch_for = [&](Seconds each) {
      // Enough of NCCL's calls that the one wait for them is small, unless they are slow anyway.
      const auto length = body_.await
                              ? std::max(batch_time(sampling), std::min(20 * each, Seconds{0.02}))
                              : batch_time(sampling);
      return group_.broadcast(
          static_cast<unsigned>(std::clamp(std::ceil(length / each), 1.0, 1000.0)));
    };
    // The very first call connects, and counts as no warm-up.
    run(1);
    auto each = run_and_share(batch_for(run_and_share(1)));

    Timing timing;
    steps_.enter();
    (void)together.minimum(0, mpi::Waiting::sleep);
    const auto start = Clock::now();
    for (std::optional<StopReason> stop;;) {
      const auto calls = batch_for(each);
      each = run_and_share(calls);
      for (const auto time : std::span(times_).first(times_.size() - 1))
        timing.single_operations.add(time);
      timing.samples.push_back(each);
      timing.operations += calls;
      timing.total += each * calls;
      if (sampling.whole_time) timing.sample_ends.emplace_back(Clock::now() - start);
      if (!stop && group_.rank() == 0)
        stop = stop_reason(sampling, timing.samples, Clock::now() - start);
      steps_.enter();
      if (together.minimum(stop || group_.rank() != 0 ? 1 : 0) == 0) continue;
      timing.stopped_by = stop.value_or(StopReason::max_time);
      return timing;
    }
  }

 private:
  void repeat(const std::function<void()>& call, unsigned count) {
    for (unsigned i = 0; i < count; ++i) {
      steps_.enter();
      call();
    }
  }

  // Both return this rank's time for each call.
  Seconds await(const std::function<void()>& call, unsigned count) {
    Clock::time_point start;
    const auto end = body_.await([&] {
      start = Clock::now();
      repeat(call, count);
    });
    return Seconds(end - start) / count;
  }

  /// As in OSU, MPI's timed calls follow the warm-up in one loop. With one more barrier between
  /// them, some sizes took 5% longer over shared memory.
  Seconds run(unsigned calls, unsigned warmup = 0) {
    times_.assign(body_.await ? 1 : warmup + calls, {});
    if (body_.await) return times_.front() = await(body_.call, calls);
    steps_.enter();
    body_.barrier();
    for (auto& time : times_) {
      steps_.enter();
      const auto start = mpi::now();
      body_.call();
      time = mpi::now() - start;
      body_.barrier();
    }
    return std::accumulate(times_.begin() + warmup, times_.end(), Seconds{}) / calls;
  }

  /// On rank 0, returns the slowest rank's time, since a root may leave before its data arrives.
  Seconds run_and_share(unsigned calls) {
    // The order for this batch reaches ranks at different times.
    if (body_.await) group_.barrier();
    const auto own = run(calls);
    times_.push_back(own);
    group_.keep_longest(times_);
    return times_.back();
  }

  const mpi::Communicator& group_;
  const CollectiveBody& body_;
  StepCounter& steps_;
  /// Of each call, or for NCCL their mean.
  std::vector<Seconds> times_;
};

}  // namespace

Timing time_collective(const mpi::Communicator& group, const mpi::Communicator& together,
                       const CollectiveBody& body, const Case& subject, StepCounter& steps) {
  CollectiveTimer timer(group, body, steps);
  const auto& sampling = subject.sampling;
  auto timing = sampling.fixed ? timer.sample_fixed(subject, together)
                               : timer.sample_adaptively(sampling, together);
  timing.bytes_per_operation = subject.size;
  return timing;
}

void sit_out(const mpi::Communicator& together) {
  while (together.minimum(1, mpi::Waiting::sleep) == 0) {
  }
}

}  // namespace gpupath::engine

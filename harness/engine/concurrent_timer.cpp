#include <algorithm>
#include <numeric>

#include "engine/common_window.hpp"
#include "engine/stopping_rule.hpp"
#include "engine/timers.hpp"
#include "mpi/agreement.hpp"

namespace gpupath::engine {
namespace {

constexpr std::size_t most_stamps = 1U << 17U;

/// Runs whole operations for `length` on every rank, and gathers the timelines.
std::vector<Timeline> run_batch(const mpi::Communicator& group, const Body& body, Seconds length,
                                Timeline& stamps) {
  std::size_t used = 0;
  group.barrier();
  mpi::agree(group, [&] {
    stamps[used++] = Clock::now();
    do {
      body.operate(1);
      stamps[used++] = Clock::now();
    } while (stamps[used - 1] - stamps[0] < length && used < stamps.size());
  });
  return group.gather(std::span<const Clock::time_point>(stamps).first(used));
}

/// Long enough for several operations of the slowest flow, since the window loses one at each end.
Seconds batch_length(const std::vector<Timeline>& flows, const Sampling& sampling) {
  if (flows.size() == 1) return batch_time(sampling);
  constexpr int operations = 6;
  Seconds length = std::max(batch_time(sampling), Seconds{0.01});
  for (const auto& flow : flows) {
    length = std::max(length, operations * Seconds(flow.back() - flow.front()) /
                                  static_cast<double>(flow.size() - 1));
  }
  return length;
}

void keep(Timing& timing, const CommonWindow& window) {
  const double operations =
      std::accumulate(window.operations.begin(), window.operations.end(), 0.0);
  timing.samples.push_back(window.length / operations);
  timing.operations += operations;
  timing.total += window.length;
  timing.flow_operations.resize(window.operations.size());
  std::ranges::transform(timing.flow_operations, window.operations, timing.flow_operations.begin(),
                         std::plus{});
  for (const auto duration : window.durations) timing.single_operations.add(duration);
}

}  // namespace

Timing time_concurrent(const mpi::Communicator& group, const Body& body, const Case& subject) {
  const auto& sampling = subject.sampling;
  const bool leader = group.rank() == 0;
  Timeline stamps(most_stamps);
  // Warm-up: the first operation pays for page faults, and the next ones find the pace.
  run_batch(group, body, Seconds{0}, stamps);
  auto flows = run_batch(group, body, batch_time(sampling), stamps);

  Timing timing;
  timing.bytes_per_operation = subject.size;
  const auto start = Clock::now();
  constexpr unsigned most_misses = 8;
  unsigned misses = 0;
  for (bool done = false; !group.broadcast(done);) {
    // A batch in which the flows missed each other is dropped, and the next is twice as long.
    const auto length = leader ? batch_length(flows, sampling) * (1U << misses) : Seconds{};
    flows = run_batch(group, body, group.broadcast(length), stamps);
    if (!leader) continue;
    const auto window = common_window(flows);
    misses = window ? 0 : misses + 1;
    if (window) keep(timing, *window);
    const auto stop = stop_reason(sampling, timing.samples, Clock::now() - start);
    timing.stopped_by = stop.value_or(StopReason::max_time);
    done = stop || misses == most_misses;
  }
  mpi::agree(group, [&] {
    if (misses == most_misses) {
      throw std::runtime_error("the flows did not run at the same time; do ranks share CPUs?");
    }
  });
  return timing;
}

}  // namespace gpupath::engine

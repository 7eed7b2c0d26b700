#include "engine/worker.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/serialization.hpp"
#include "engine/case_resources.hpp"
#include "engine/timers.hpp"
#include "mpi/agreement.hpp"
#include "mpi/pair_channel.hpp"
#include "topology/probe.hpp"

namespace gpupath::engine {
namespace {

const Benchmark& find_benchmark(std::span<const Benchmark> benchmarks, const std::string& name) {
  const auto found =
      std::ranges::find(benchmarks, name, [](const Benchmark& each) { return each.spec.name; });
  if (found == benchmarks.end()) {
    throw EnvironmentError(fmt::format("this gpupath-rank has no benchmark {}", quote(name)));
  }
  return *found;
}

/// Checks what the timed operations left. Then sends new bytes once more and checks those, because
/// the first check would also pass if only the warm-up had delivered anything.
void verify(const mpi::Communicator& group, CaseResources& resources, const Body& body,
            unsigned messages) {
  mpi::agree(group, [&] {
    resources.verify();
    resources.refill();
  });
  // An error inside a pair's operation leaves the peer blocked, so it cannot be agreed on.
  const bool paired = resources.subject().pair.has_value();
  if (paired) body.operate(messages);
  mpi::agree(group, [&] {
    if (!paired) body.operate(messages);
    resources.verify();
  });
}

void record_failure(Measurement& result, const mpi::AgreedFailure& failure) {
  if (failure.kind == mpi::AgreedFailure::Kind::unsupported) {
    result.status = Status::skipped;
    result.reason = failure.what();
    return;
  }
  const auto& culprit = result.subject.participants.at(static_cast<std::size_t>(failure.rank));
  result.status = Status::failed;
  result.reason = fmt::format("{}: {}", describe(culprit), failure.what());
}

}  // namespace

Worker::OpenGpu::OpenGpu(const std::optional<std::string>& bus_id) {
  try {
    if (bus_id) device = cuda::open_device(*bus_id);
  } catch (const std::runtime_error&) {
    failure = std::current_exception();
  }
}

Worker::Worker(std::span<const Benchmark> benchmarks, const std::optional<std::string>& gpu_bus_id)
    : benchmarks_(benchmarks), gpu_(gpu_bus_id) {}

void Worker::require_gpu_support(const Case& subject, std::size_t role) {
  if (gpu_.failure) std::rethrow_exception(gpu_.failure);
  if (!subject.pair || !is_gpu_memory(subject.pair->memory_of(role))) return;
  if (!gpu_memory_obstacle_) gpu_memory_obstacle_ = mpi::gpu_memory_obstacle();
  if (!gpu_memory_obstacle_->empty()) throw Unsupported(*gpu_memory_obstacle_);
}

Placement Worker::read_placement(std::span<const View> host_views, bool uses_gpu) const {
  Placement placement;
  placement.hostname = topology::this_hostname();
  placement.cpus = binding_.cpus();
  placement.page_numa = binding_.page_nodes(host_views);
  placement.env = recordable(process_environment());
  if (uses_gpu && gpu_.device) {
    const auto info = gpu_.device->info();
    placement.gpu_bus_id = info.bus_id;
    placement.gpu_name = info.name;
  }
  return placement;
}

Measurement Worker::measure(const mpi::Communicator& group, const Case& subject) {
  const auto role = static_cast<std::size_t>(group.rank());
  const bool uses_gpu = subject.participants.at(role).gpu.has_value();
  std::optional<mpi::PairChannel> channel;
  if (subject.pair) channel.emplace(group);
  CaseResources resources(subject, role, channel ? &*channel : nullptr, gpu_.device.get());

  Measurement result{subject};
  Placement placement;
  try {
    Body body;
    mpi::agree(group, [&] {
      placement = read_placement({}, uses_gpu);
      if (uses_gpu) require_gpu_support(subject, role);
      body = find_benchmark(benchmarks_, subject.benchmark).prepare(resources);
      resources.refill();
    });
    auto timing = (subject.pair ? time_pair : time_concurrent)(group, body, subject);
    verify(group, resources, body, timing.window.value_or(1));
    mpi::agree(group, [&] { placement = read_placement(resources.host_views(), uses_gpu); });
    result.timing = std::move(timing);
  } catch (const mpi::AgreedFailure& failure) {
    record_failure(result, failure);
  }
  for (const auto& text : group.gather_text(encode(placement))) {
    result.placements.push_back(decode<Placement>(text));
  }
  return result;
}

void Worker::serve(const std::function<std::optional<Job>()>& next,
                   const std::function<void(Measurement)>& deliver) {
  const bool root = world_.rank() == 0;
  std::optional<Measurement> result;
  for (;;) {
    std::string text;
    mpi::agree(world_, [&] {
      if (result) deliver(*std::exchange(result, std::nullopt));
      if (const auto job = root ? next() : std::nullopt) text = encode(*job);
    });
    text = world_.broadcast_text(text);
    if (text.empty()) return;

    const auto job = decode<Job>(text);
    const int first = job.members.front();
    std::optional<Measurement> measured;
    if (const auto group = world_.subgroup(job.members)) measured = measure(*group, job.subject);
    world_.idle_barrier();
    if (first != 0) {
      text = world_.broadcast_text(world_.rank() == first ? encode(*measured) : "", first);
      if (root) measured = decode<Measurement>(text);
    }
    if (root) result = std::move(measured);
  }
}

}  // namespace gpupath::engine

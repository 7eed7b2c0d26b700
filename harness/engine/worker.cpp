#include "engine/worker.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/serialization.hpp"
#include "engine/cases.hpp"
#include "mpi/agreement.hpp"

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

void record_failure(Measurement& result, const mpi::AgreedFailure& failure) {
  if (failure.kind == mpi::AgreedFailure::Kind::unsupported) {
    result.status = Status::skipped;
    result.reason = failure.what();
    return;
  }
  const auto& culprit = result.subject.participants.at(static_cast<std::size_t>(failure.rank));
  result.status = Status::failed;
  // A flow's failure names its GPUs itself, and a rank that runs them all stands for none.
  const auto& local = result.subject.local;
  const bool by_host =
      local && (local->one_process || std::string_view(failure.what()).starts_with("GPU"));
  result.reason = fmt::format("{}: {}", by_host ? culprit.host : describe(culprit), failure.what());
}

}  // namespace

Worker::Worker(std::span<const Benchmark> benchmarks, const std::optional<std::string>& gpu_bus_id,
               std::filesystem::path program)
    : benchmarks_(benchmarks), program_(std::move(program)), gpus_(gpu_bus_id) {}

Measurement Worker::measure(const mpi::Communicator& group, const Job& job) {
  Measurement result{job.subject};
  try {
    const auto run = job.subject.pair ? run_pair_case : run_local_case;
    run({group, binding_, gpus_, program_}, find_benchmark(benchmarks_, job.subject.benchmark), job,
        result);
  } catch (const mpi::AgreedFailure& failure) {
    record_failure(result, failure);
  }
  for (const auto& text : group.gather_text(encode(std::exchange(result.placements, {})))) {
    for (auto& each : decode<std::vector<Placement>>(text))
      result.placements.push_back(std::move(each));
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
    // A borrowed GPU would show as another process on it.
    if (!job.subject.local || !job.subject.local->one_process) gpus_.close_borrowed();
    std::optional<Measurement> measured;
    if (const auto group = world_.subgroup(job.members)) measured = measure(*group, job);
    world_.idle_barrier();
    if (first != 0) {
      text = world_.broadcast_text(world_.rank() == first ? encode(*measured) : "", first);
      if (root) measured = decode<Measurement>(text);
    }
    if (root) result = std::move(measured);
  }
}

}  // namespace gpupath::engine

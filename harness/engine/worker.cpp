#include "engine/worker.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <future>

#include "engine/cases.hpp"
#include "engine/path_evidence.hpp"
#include "model/json/serialization.hpp"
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
  const auto participant_of = [&](int rank) -> const Participant& {
    return result.subject.participants.at(
        static_cast<std::size_t>(rank) *
        (result.subject.collective() ? result.subject.collective()->gpus_per_process : 1));
  };
  const auto& culprit = participant_of(failure.rank);
  const bool skipped = failure.kind == mpi::AgreedFailure::Kind::unsupported;
  // The failure of a local flow names its GPUs itself.
  const auto where = result.subject.local() ? culprit.host : describe(culprit);
  result.status = skipped ? Status::skipped : Status::failed;
  result.reason = {(skipped ? "" : where + ": ") + failure.what(), failure.cause, culprit.host};
  result.reason.device = failure.device;
  if (failure.partner) result.reason.partner = participant_of(*failure.partner).host;
}

/// The world ranks that the rank's own messages, and the case's, go to.
std::vector<int> peers_in(const mpi::Communicator& group, const Case& subject) {
  auto peers = group.neighbours();
  const auto role = static_cast<std::size_t>(group.rank());
  for (const auto link : links_of(subject)) {
    if (link.from == role || link.to == role)
      peers.push_back(group.world_rank(link.from == role ? link.to : link.from));
  }
  return peers;
}

/// Other than in a reduction.
bool sends_gpu_memory(const Case& subject) {
  return !gpus_of(subject).empty() &&
         match(
             subject.kind, [](const MessageSettings& /*messages*/) { return true; },
             [](const LocalSettings& /*local*/) { return false; },
             [](const CollectiveSettings& collective) {
               return collective.library == Library::mpi && !collective.reduces_on_cpu;
             });
}

/// Ranks on one host read the same counters, so each device counts once.
LoadResult load_result_of(const Measurement& load) {
  LoadResult result{static_cast<unsigned>(load.placements.size())};
  std::map<std::tuple<std::string, std::string, Counter>, std::uint64_t> counts;
  for (const auto& each : load.placements) {
    if (each.cpu_use && each.cpu_waits)
      result.per_second += (each.cpu_use->received / each.cpu_waits->elapsed).bytes_per_second;
    for (const auto& [device, own] : each.counters) {
      for (const auto& [counter, count] : own) {
        auto& most = counts[{each.hostname, device, counter}];
        most = std::max(most, count);
      }
    }
  }
  for (const auto& [key, count] : counts) {
    if (!counts_traffic(std::get<Counter>(key))) result.counts[std::get<Counter>(key)] += count;
  }
  return result;
}

/// Of a case and its load, in any order, only the case is left.
void fold_in_load(std::vector<Measurement>& results) {
  if (!results.front().subject.fabric_load) std::swap(results.front(), results.back());
  auto& result = results.front();
  const auto& load = results.back();
  result.load = load_result_of(load);
  if (load.status != Status::ok) {
    result.status = load.status;
    result.reason = load.reason;
    result.reason.text = "its load on the fabric: " + load.reason.text;
    result.timing.reset();
  }
  results.pop_back();
}

}  // namespace

Worker::Worker(std::span<const Benchmark> benchmarks, const Handover& handover,
               std::filesystem::path program, mpi::WorldLayout layout, Supervision supervision)
    : benchmarks_(benchmarks),
      program_(std::move(program)),
      mpi_log_(handover.mpi_log, handover.relay_mpi_log, handover.own_settings),
      gpus_(handover.setup.gpu),
      world_(mpi::Communicator::world(std::move(layout))),
      supervision_(std::move(supervision)),
      nccl_groups_(handover) {
  contacts_.make(world_, world_.neighbours(), supervision_.contact);
}

void Worker::observe(const mpi::Communicator& group, const Benchmark& benchmark,
                     Measurement& result) {
  const auto& subject = result.subject;
  if (subject.transport() == nullptr || uses_nccl(subject)) return;
  const auto link = observed_link(subject);
  const auto role = static_cast<std::size_t>(group.rank());
  const bool is_needed = subject.messages() || role == link.from || role == link.to;
  const auto logs = group.gather_text(is_needed ? mpi_log_.evidence() : "");
  if (logs.empty()) return;
  match(
      subject.kind, [](const LocalSettings& /*local*/) {},
      [&](const MessageSettings& /*messages*/) {
        observe_paths(result, benchmark.spec.exchange, logs);
      },
      [&](const CollectiveSettings& /*collective*/) {
        observe_collective_path(result, benchmark.spec.collective.value(), logs, !sent_gpu_memory_);
      });
}

Measurement Worker::measure(const mpi::Communicator& group, const mpi::Communicator& together,
                            const Job& job, LoadGate& gate) {
  const std::function<void(Phase)> enter = [&](Phase phase) {
    if (group.rank() == 0 && !job.is_load && !runs_at_once(job.subject)) supervision_.enter(phase);
  };

  const auto& benchmark = find_benchmark(benchmarks_, job.subject.benchmark);
  Measurement result{job.subject};
  enter(Phase::set_up);
  try {
    const auto run = match(
        job.subject.kind, [](const LocalSettings& /*local*/) { return run_local_case; },
        [](const CollectiveSettings& /*collective*/) { return run_collective_case; },
        [&](const MessageSettings& messages) {
          if (!is_concurrent(messages.pattern)) return run_pair_case;
          return job.subject.sampling.fixed ? run_lockstep_case : run_concurrent_case;
        });
    const RankContext context{group,       binding_,     gpus_,
                              program_,    enter,        together,
                              mpi_groups_, nccl_groups_, supervision_.overdue};
    if (job.is_load) {
      run_fabric_load(
          context, benchmark, job, [&] { return gate.is_over(); }, result);
    } else {
      run(context, benchmark, job, result);
    }
  } catch (const mpi::AgreedFailure& failure) {
    record_failure(result, failure);
  }
  for (const auto& text : group.gather_text(encode(std::exchange(result.placements, {})))) {
    for (auto& each : decode<std::vector<Placement>>(text))
      result.placements.push_back(std::move(each));
  }
  if (result.status == Status::ok && !job.is_load) observe(group, benchmark, result);
  sent_gpu_memory_ = sent_gpu_memory_ || sends_gpu_memory(job.subject);
  enter(Phase::done);
  return result;
}

Measurement Worker::measure_alone(const Job& job) {
  Measurement result{job.subject};
  record_outcome(result, [&] {
    measure_flows({Team(), binding_, gpus_, program_, [](Phase /*phase*/) {}, false},
                  find_benchmark(benchmarks_, job.subject.benchmark), job, result);
  });
  return result;
}

std::vector<Measurement> Worker::run_own_jobs(const JobLines& lines, std::vector<Job> jobs) {
  const bool at_once = !jobs.empty() && runs_at_once(jobs.front().subject);
  if (at_once) supervision_.enter(Phase::timing);
  std::vector<std::future<Measurement>> beside;
  for (; at_once && !jobs.empty() && jobs.back().subject.local(); jobs.pop_back())
    beside.push_back(std::async(std::launch::async, &Worker::measure_alone, this, jobs.back()));

  LoadGate gate(world_);
  if (lines.has_load() && (jobs.empty() || !jobs.front().is_load)) gate.await_load();
  std::vector<Measurement> results;
  if (!jobs.empty()) {
    const auto& job = jobs.front();
    const auto group = world_.subgroup(job.members).value();
    contacts_.make(world_, peers_in(group, job.subject), supervision_.contact);
    const auto together =
        job.subject.collective() ? world_.subgroup(lines.members()).value() : group;
    contacts_.make(world_, together.neighbours(), supervision_.contact);
    auto result = measure(group, together, job, gate);
    if (group.rank() == 0) results.push_back(std::move(result));
  }
  if (lines.has_load()) gate.await_end();
  for (; !beside.empty(); beside.pop_back()) results.push_back(beside.back().get());
  if (at_once) supervision_.enter(Phase::done);
  return results;
}

std::vector<Measurement> Worker::run_jobs(const JobLines& lines) {
  auto jobs = lines.jobs_of(world_.rank());
  // A borrowed GPU would show as another process on it.
  if (std::ranges::all_of(jobs, [](const Job& job) {
        return job.gpus.empty() || (job.subject.local() && !job.subject.local()->one_process);
      }))
    gpus_.close_borrowed();
  // Then no rank is still at work afterwards, and rank 0 has the only result.
  const bool is_of_all = lines.count() == 1 && !jobs.empty() &&
                         std::ssize(jobs[0].members) == world_.size() && jobs[0].members[0] == 0;
  std::ranges::stable_sort(jobs, {}, [](const Job& job) { return job.subject.local() != nullptr; });
  auto results = run_own_jobs(lines, std::move(jobs));
  if (is_of_all) return results;

  world_.barrier(mpi::Waiting::sleep);
  std::string own;
  for (const auto& each : world_.rank() != 0 ? std::span(results) : std::span<Measurement>{})
    own += encode(each) + "\n";
  for (const auto& text : world_.gather_text(own)) {
    for (const auto& line : split(text, '\n')) {
      if (!line.empty()) results.push_back(decode<Measurement>(line));
    }
  }
  if (lines.has_load() && world_.rank() == 0) fold_in_load(results);
  return results;
}

void Worker::serve(const std::function<std::vector<Job>()>& next,
                   const std::function<void(Measurement)>& deliver) {
  for (std::vector<Measurement> results;;) {
    std::vector<Job> jobs;
    const auto exchange = [&] {
      if (world_.rank() != 0) return;
      for (auto& result : results) deliver(std::move(result));
      jobs = next();
    };
    mpi::agree(world_, exchange, mpi::Waiting::sleep);
    const auto lines = world_.broadcast_text(JobLines::text_of(jobs));
    Seconds limit{};
    for (const auto& job : jobs) limit = std::max(limit, job.subject.time_limit);
    supervision_.expect(world_.broadcast(limit));
    if (lines.empty()) return;
    results = run_jobs(JobLines(lines));
  }
}

}  // namespace gpupath::engine

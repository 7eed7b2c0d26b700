#include "engine/worker.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "engine/cases.hpp"
#include "fabric/observation.hpp"
#include "model/serialization.hpp"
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
  const auto& culprit = result.subject.participants.at(static_cast<std::size_t>(failure.rank));
  const bool skipped = failure.kind == mpi::AgreedFailure::Kind::unsupported;
  // The failure of a local flow names its GPUs itself.
  const auto where = result.subject.local() ? culprit.host : describe(culprit);
  result.status = skipped ? Status::skipped : Status::failed;
  result.reason = {(skipped ? "" : where + ": ") + failure.what(), failure.cause, culprit.host};
}

void observe_paths(Measurement& result, const Exchange& exchange, const Words& logs) {
  std::vector<fabric::Evidence> by_role;
  for (std::size_t role = 0; role < logs.size(); ++role) {
    auto& placement = result.placements.at(role);
    auto& evidence_of = by_role.emplace_back(fabric::Evidence{
        {}, placement.counters, placement.env, placement.cpu_use.value_or(CpuUse{}).sent});
    for (const auto& line : split(logs[role], '\n')) evidence_of.report.add(line);
    placement.unused_variables = evidence_of.report.unused_variables;
  }
  if (by_role.empty()) return;
  const auto& subject = result.subject;
  const auto& pair = *subject.messages();
  const bool blocking = exchange.has(MessageStep::Payload::message) && !sleeps(subject);
  for (const auto link : links_of(subject)) {
    const MemoryPair memory{memory_at(pair, link, link.from), memory_at(pair, link, link.to)};
    result.paths.push_back(fabric::observe({subject.size, memory, pair.scope, blocking},
                                           by_role[link.from], by_role[link.to]));
  }
}

/// Each job on a line, after its members, so that a rank need decode only its own.
std::string as_lines(const std::vector<Job>& jobs) {
  std::string lines;
  for (const auto& job : jobs)
    lines += fmt::format(" {} {}\n", fmt::join(job.members, " "), encode(job));
  return lines;
}

/// The world ranks that the rank's own messages, and the case's, go to.
std::vector<int> peers_in(const mpi::Communicator& group, const Case& subject) {
  auto peers = group.neighbours();
  const auto role = static_cast<std::size_t>(group.rank());
  for (const auto link : subject.messages() ? links_of(subject) : std::vector<Link>{}) {
    if (link.from == role || link.to == role)
      peers.push_back(group.world_rank(link.from == role ? link.to : link.from));
  }
  return peers;
}

std::optional<Job> job_of(int rank, const std::string& lines) {
  for (const std::string_view line : split(lines, '\n')) {
    const auto start = line.find('{');
    if (contains(line.substr(0, start), fmt::format(" {} ", rank)))
      return decode<Job>(line.substr(start));
  }
  return std::nullopt;
}

}  // namespace

Worker::Worker(std::span<const Benchmark> benchmarks, const Handover& handover,
               std::filesystem::path program, mpi::WorldLayout layout, Supervision supervision)
    : benchmarks_(benchmarks),
      program_(std::move(program)),
      ucx_log_(handover.ucx_log, handover.relay_ucx_log, handover.own_settings),
      gpus_(handover.setup.gpu),
      world_(mpi::Communicator::world(std::move(layout))),
      supervision_(std::move(supervision)) {
  contacts_.make(world_, world_.neighbours(), supervision_.contact);
}

Measurement Worker::measure(const mpi::Communicator& group, const Job& job) {
  const std::function<void(Phase)> enter = [&](Phase phase) {
    if (group.rank() == 0) supervision_.enter(phase);
  };
  const auto& pair = job.subject.messages();
  const auto& benchmark = find_benchmark(benchmarks_, job.subject.benchmark);
  Measurement result{job.subject};
  enter(Phase::set_up);
  try {
    const auto run = match(
        job.subject.kind, [](const LocalSettings& /*local*/) { return run_local_case; },
        [](const MessageSettings& messages) {
          return is_concurrent(messages.pattern) ? run_concurrent_case : run_pair_case;
        });
    run({group, binding_, gpus_, program_, enter}, benchmark, job, result);
  } catch (const mpi::AgreedFailure& failure) {
    record_failure(result, failure);
  }
  for (const auto& text : group.gather_text(encode(std::exchange(result.placements, {})))) {
    for (auto& each : decode<std::vector<Placement>>(text))
      result.placements.push_back(std::move(each));
  }
  if (pair && result.status == Status::ok)
    observe_paths(result, benchmark.spec.exchange, group.gather_text(ucx_log_.evidence()));
  enter(Phase::done);
  return result;
}

std::vector<Measurement> Worker::run_jobs(const std::string& lines) {
  const auto job = job_of(world_.rank(), lines);
  // A borrowed GPU would show as another process on it.
  if (!job || !job->subject.local() || !job->subject.local()->one_process) gpus_.close_borrowed();

  std::vector<Measurement> results;
  if (const auto group = world_.subgroup(job ? job->members : std::vector<int>{})) {
    contacts_.make(world_, peers_in(*group, job->subject), supervision_.contact);
    auto result = measure(*group, *job);
    if (group->rank() == 0) results.push_back(std::move(result));
  }
  // Then no rank is still at work, and rank 0 has the only result.
  if (job && std::ssize(job->members) == world_.size() && job->members.front() == 0) return results;
  world_.barrier(mpi::Waiting::sleep);
  const bool reports = world_.rank() != 0 && !results.empty();
  for (const auto& text : world_.gather_text(reports ? encode(results.front()) : "")) {
    if (!text.empty()) results.push_back(decode<Measurement>(text));
  }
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
    const auto lines = world_.broadcast_text(as_lines(jobs));
    Seconds limit{};
    for (const auto& job : jobs) limit = std::max(limit, job.subject.time_limit);
    supervision_.expect(world_.broadcast(limit));
    if (lines.empty()) return;
    results = run_jobs(lines);
  }
}

}  // namespace gpupath::engine

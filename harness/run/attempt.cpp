#include "run/attempt.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "model/json/serialization.hpp"
#include "model/start_orders.hpp"
#include "plan/jobs.hpp"
#include "plan/launches.hpp"

namespace gpupath::run {

Seconds start_limit(const launch::Launcher& launcher, const Launch& launch, const Plan& plan) {
  return launcher.start_limit(
      plan.timeout, launch::count_hosts(plan::hosts_of(launch, plan.cluster)), launch.ranks.size());
}

launch::Command command_for(const launch::Launcher& launcher, const Launch& launch,
                            const Plan& plan, const schedule::Reachability& reachability) {
  const auto hosts = plan::hosts_of(launch, plan.cluster);
  Words distinct;
  std::ranges::unique_copy(hosts, std::back_inserter(distinct));
  auto orders = orders_for(launch, plan.cluster);
  orders.start_limit = start_limit(launcher, launch, plan);
  orders.patience = plan.timeout + launcher.settings.longest_wait_for_turn.value_or(Seconds{});
  orders.unreachable = reachability.among(distinct);
  return launcher.command(
      {hosts, {start_subcommand, launcher.settings.mark}, as_variables(orders)});
}

std::vector<schedule::RunningCase> Attempt::running() const {
  std::vector<schedule::RunningCase> all;
  all.reserve(pending_.size());
  for (const auto& entry : pending_) all.push_back(entry.second);
  return all;
}

Reason Attempt::run(const launch::Command& command, const std::function<Batch()>& next) {
  using Kind = launch::Process::Event::Kind;

  listener_.log("$ " + command.shown);
  if (command.file) listener_.log("On " + format_host_list(plan::hosts_of(launch_, plan_.cluster)));
  const auto begun = Clock::now();
  launch::Process process(command, "", true);
  auto allowed = start_limit_;
  auto deadline = after(allowed);
  for (bool dismissed = false;;) {
    if (started_ && pending_.empty() && !dismissed) {
      allowed = send(process, tainted_ ? Batch{} : next());
      deadline = after(allowed);
      dismissed = pending_.empty();
    }
    const auto event = process.next(std::min(deadline, contacts_.deadline()));
    // A launcher that stands still passes on no answer, so the silence says nothing of the hosts.
    if (event.kind == Kind::timed_out && process.is_stopped()) {
      contacts_.forget_open_calls();
      if (Clock::now() < deadline) continue;
    }
    if (event.kind == Kind::timed_out && Clock::now() < deadline)
      return {"the first message got no answer", Cause::unreachable};
    if (event.kind == Kind::timed_out)
      return {"hung: no answer in " + format_duration(allowed), Cause::hung};
    if (event.kind == Kind::ended) {
      if (dismissed && event.text.empty()) return {};
      const auto program = std::filesystem::path(command.arguments.front()).filename().string();
      return {error_lines_.explain(
                  fmt::format("{} {}", program, event.text.empty() ? "ended early" : event.text)),
              Cause::crashed};
    }
    if (event.text.starts_with(frame::ready))
      listener_.log(fmt::format("{} started in {:.2f} s", counted(launch_.ranks.size(), "rank"),
                                Seconds{Clock::now() - begun}.count()));
    take_line(process, event);
  }
}

void Attempt::take_line(launch::Process& process, const launch::Process::Event& line) {
  const bool is_output = line.kind == launch::Process::Event::Kind::output;
  if (is_output && line.text == frame::more) return send_piece(process);
  if ((is_output && take_record(line.text)) || take_note(line.text)) return;
  listener_.log(line.text);
  error_lines_.add(line.text);
}

Seconds Attempt::send(launch::Process& process, Batch batch) {
  if (!batch.empty()) listener_.starting(batch);
  // Many ranks take their time to end too.
  auto allowed = batch.empty() ? start_limit_ : plan_.timeout;
  const auto jobs = plan::make_jobs(batch, plan_.cluster, launch_.ranks);
  for (std::size_t i = 0; i < batch.size(); ++i) {
    auto& subject = batch[i];
    allowed = std::max(allowed, subject.time_limit);
    const auto leader = jobs[i].members.front();
    auto id = case_id(subject);
    pending_[std::move(id)] = {{std::move(subject)}, leader};
  }
  error_lines_ = {};
  jobs_ = encode(jobs);
  sent_ = 0;
  send_piece(process);
  return allowed;
}

void Attempt::send_piece(launch::Process& process) {
  const auto piece = jobs_.substr(sent_, frame::piece_length);
  sent_ += piece.size();
  process.send(piece + "\n");
}

bool Attempt::take_record(std::string_view line) {
  if (line.starts_with(frame::ready)) return started_ = true;
  if (!line.starts_with(frame::measurement)) return false;
  std::optional<Measurement> measurement;
  try {
    measurement = decode<Measurement>(line.substr(frame::measurement.size()));
  } catch (const InputError&) {
    return false;  // Torn by a crash: it is logged, and its case is lost with the launch.
  }
  if (pending_.erase(case_id(measurement->subject)) == 0) return false;
  // Many CUDA errors last as long as the process, and would fail the healthy cases after it.
  tainted_ =
      tainted_ || (measurement->status == Status::failed && !gpus_of(measurement->subject).empty());
  listener_.finished(std::move(*measurement));
  return true;
}

void Attempt::note_entered(std::size_t rank, std::uint64_t steps) {
  for (auto& entry : pending_) {
    if (std::ranges::count(entry.second.subject.participants, rank, &Participant::rank) > 0)
      entry.second.entered[rank] = steps;
  }
}

bool Attempt::take_note(std::string_view line) {
  constexpr std::array markers{frame::process, frame::phase,   frame::calling,
                               frame::reached, frame::refused, frame::entered};
  const auto* const marker =
      std::ranges::find_if(markers, [&](auto each) { return line.starts_with(each); });
  if (marker == markers.end()) return false;
  const auto words = split(line, ' ');
  int rank = -1;
  if (words.size() == 4) std::from_chars(words[2].data(), words[2].data() + words[2].size(), rank);
  if (rank < 0 || rank >= std::ssize(launch_.ranks)) return false;
  if (line.starts_with(frame::process)) {
    processes_[static_cast<std::size_t>(rank)] = words[3];
    return true;
  }
  if (*marker == frame::entered) {
    note_entered(launch_.ranks[static_cast<std::size_t>(rank)],
                 std::strtoull(words[3].c_str(), nullptr, 10));
    return true;
  }
  if (*marker != frame::phase) {
    const auto peer = std::strtoul(words[3].c_str(), nullptr, 10);
    if (peer < launch_.ranks.size()) contacts_.note(*marker, static_cast<std::size_t>(rank), peer);
    return true;
  }
  constexpr auto phases = names(Phase{});
  const auto* const phase = std::ranges::find(phases, words[3]);
  for (auto& entry : pending_) {
    if (entry.second.leader == rank && phase != phases.end())
      entry.second.phase = static_cast<Phase>(phase - phases.begin());
  }
  return true;
}

}  // namespace gpupath::run

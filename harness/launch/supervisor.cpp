#include "launch/supervisor.hpp"

#include <fmt/format.h>

#include <span>

#include "core/messages.hpp"
#include "core/serialization.hpp"
#include "launch/complaints.hpp"
#include "launch/grouping.hpp"

namespace gpupath::launch {
namespace {

/// One start of the ranks, which works through `remaining` until it is empty or they fail.
class Attempt {
 public:
  Attempt(std::span<const Case>& remaining, const Plan& plan, const Listener& listener)
      : remaining_(remaining), plan_(plan), listener_(listener), allowed_(plan.timeout) {}

  /// Returns why the next case failed, or nothing if the launch was ended to be started afresh.
  std::optional<std::string> run(const Command& command, const std::string& jobs) {
    using Kind = Process::Event::Kind;
    listener_.log("$ " + shell_command(command.arguments));
    Process process(command, jobs);
    deadline_ = after(allowed_);
    for (;;) {
      const auto event = process.next(deadline_);
      if (event.kind == Kind::ended) {
        const auto launcher = std::filesystem::path(command.arguments.front()).filename().string();
        return complaints_.explain(
            fmt::format("{} {}", launcher, event.text.empty() ? "ended early" : event.text));
      }
      if (event.kind == Kind::timed_out) {
        return fmt::format("hung: no answer in {}", format_duration(allowed_));
      }
      if (event.kind == Kind::error || !accept(event.text)) {
        listener_.log(event.text);
        complaints_.add(event.text);
      }
      if (tainted_) return std::nullopt;
    }
  }

  [[nodiscard]] bool started() const { return started_; }

 private:
  /// Returns whether the line was a record.
  bool accept(std::string_view line) {
    if (line.starts_with(frame::ready)) {
      started_ = true;
    } else if (auto measurement = expected_measurement(line)) {
      remaining_ = remaining_.subspan(1);
      // Many CUDA errors last as long as the process, and would fail the healthy cases after it.
      tainted_ = measurement->status == Status::failed;
      listener_.finished(std::move(*measurement));
    } else {
      return false;
    }
    complaints_ = {};
    allowed_ = remaining_.empty() ? plan_.timeout : remaining_.front().time_limit;
    deadline_ = after(allowed_);
    if (!remaining_.empty()) listener_.starting(remaining_.front());
    return true;
  }

  [[nodiscard]] std::optional<Measurement> expected_measurement(std::string_view line) const {
    if (remaining_.empty() || !line.starts_with(frame::measurement)) return std::nullopt;
    try {
      auto measurement = decode<Measurement>(line.substr(frame::measurement.size()));
      if (case_id(measurement.subject) == case_id(remaining_.front())) return measurement;
    } catch (const InputError&) {
      // Torn by a crash: it is logged, and its case fails with the launch.
    }
    return std::nullopt;
  }

  std::span<const Case>& remaining_;
  const Plan& plan_;
  const Listener& listener_;
  Complaints complaints_;
  Seconds allowed_;
  Clock::time_point deadline_;
  bool started_ = false;
  bool tainted_ = false;
};

}  // namespace

Command command_for(const Launcher& launcher, const Launch& launch, const Cluster& cluster) {
  return launch_command(launcher, hosts_of(launch, cluster), start_subcommand,
                        {{setups_variable, encode(launch.setups)}});
}

bool supervise(const Launcher& launcher, const Launch& launch, const Plan& plan,
               const Listener& listener) {
  const auto command = command_for(launcher, launch, plan.cluster);
  std::span<const Case> remaining = launch.cases;
  const auto fail_next = [&](const std::string& why) {
    listener.finished({.subject = remaining.front(),
                       .status = Status::failed,
                       .reason = fmt::format("{} (see {})", why, listener.log_name)});
    remaining = remaining.subspan(1);
  };
  while (!remaining.empty()) {
    std::string jobs;
    for (const auto& subject : remaining)
      jobs += encode(make_job(subject, plan.cluster, launch.ranks)) + "\n";
    listener.starting(remaining.front());
    Attempt attempt(remaining, plan, listener);
    const auto why = attempt.run(command, jobs + "\n");
    if (!attempt.started()) {
      while (!remaining.empty()) fail_next("the ranks did not start: " + why.value_or(""));
      return false;
    }
    if (why && !remaining.empty()) fail_next(*why);
  }
  return true;
}

}  // namespace gpupath::launch

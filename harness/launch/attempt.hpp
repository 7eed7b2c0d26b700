// One start of a launch's ranks, with its watchdog.
#pragma once

#include <functional>

#include "launch/agenda.hpp"
#include "launch/complaints.hpp"
#include "launch/launcher.hpp"
#include "launch/reachability.hpp"

namespace gpupath::launch {

/// The subcommand that sets a rank up from StartOrders, and turns into gpupath-rank.
constexpr const char* start_subcommand = "_start";

struct Listener {
  std::function<void(const Batch&)> starting;
  /// Called exactly once for each case.
  std::function<void(Measurement)> finished;
  /// For the user, now.
  std::function<void(const std::string&)> warn;
  /// Everything else that the launch prints.
  std::function<void(std::string_view line)> log;
  /// Added to the reason of a case that took its launch down.
  std::string log_name;
};

Command command_for(const Launcher& launcher, const Launch& launch, const Plan& plan,
                    const Reachability& reachability = {});
class Attempt {
 public:
  struct Pending {
    Case subject;
    /// The MPI rank that leads it.
    int leader = 0;
    Phase phase = Phase::start;
  };

  /// Of `launch`, only the ranks and their setups count.
  Attempt(const Launch& launch, const Plan& plan, const Listener& listener)
      : launch_(launch),
        plan_(plan),
        listener_(listener),
        contacts_(std::min(plan.timeout, Seconds{10})) {}

  /// Runs batches from `next` until that gives none, or the ranks need a fresh start. Returns why
  /// they were lost, if they were.
  std::optional<std::string> run(const Command& command, const std::function<Batch()>& next);

  [[nodiscard]] bool started() const { return started_; }
  [[nodiscard]] const ContactWatch& contacts() const { return contacts_; }
  /// The cases that were running.
  [[nodiscard]] const std::map<std::string, Pending>& pending() const { return pending_; }
  /// The identity of each process, by its position in Cluster::ranks.
  [[nodiscard]] const std::map<std::size_t, std::string>& processes() const { return processes_; }

 private:
  /// Both return whether the line was theirs.
  bool take_record(std::string_view line);
  bool take_note(std::string_view line);
  /// Returns how long it may take.
  Seconds send(Process& process, Batch batch);

  const Launch& launch_;
  const Plan& plan_;
  const Listener& listener_;
  ContactWatch contacts_;
  Complaints complaints_;
  std::map<std::string, Pending> pending_;
  std::map<std::size_t, std::string> processes_;
  bool started_ = false;
  bool tainted_ = false;
};

}  // namespace gpupath::launch

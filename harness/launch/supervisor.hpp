// Sees a launch through: a case that crashes or hangs costs only itself.
#pragma once

#include "launch/attempt.hpp"
#include "launch/health.hpp"

namespace gpupath::launch {

class Supervisor {
 public:
  Supervisor(const Launcher& launcher, const Plan& plan, Health& health, Agenda& agenda,
             const Listener& listener);

  /// Starts the ranks as often as it takes to finish the agenda. Returns false if they could not be
  /// started, in which case the remaining cases have failed.
  bool run(const Launch& launch);

 private:
  /// Fails the cases that Health rules out, on the way to the next that it does not.
  Batch next_batch();
  /// The ranks of `launch`, without the hosts and GPUs that are left out.
  [[nodiscard]] Launch remaining_ranks(const Launch& launch) const;
  /// Ends what is left of a lost attempt. Returns whether that showed a host or GPU to be broken.
  bool clean_up(const Launch& ranks, const Attempt& attempt);
  /// Returns whether the attempt was lost to a pair of hosts that was not yet known to be
  /// unreachable.
  bool note_unreachable(const Launch& ranks, const Attempt& attempt, const std::string& why);
  void assign_blame(const Attempt& attempt, const std::string& why);
  void fail(const Case& subject, std::string why, std::optional<Phase> phase = {}) const;

  const Launcher& launcher_;
  const Plan& plan_;
  Health& health_;
  Agenda& agenda_;
  Listener listener_;
  Reachability reachability_;
};

}  // namespace gpupath::launch

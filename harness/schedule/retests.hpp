// Which trials would settle what the blame step has left in doubt. It judges nothing itself.
#pragma once

#include "analysis/blame/blame.hpp"

namespace gpupath::schedule {

struct WantedTrial {
  /// Positions in Test::parts.
  std::array<std::uint32_t, 2> ends;
  /// The case to repeat. Null in a test that pairs freely.
  const Case* subject;
  bool is_control = false;
};

/// Two rounds, each with its own controls, since pairs that run at once may slow each other.
struct Retests {
  std::vector<WantedTrial> together;
  std::vector<WantedTrial> alone;
};

/// `round` varies the partner hosts and the controls.
Retests choose_retests(const analysis::Blame& blame, const Cluster& cluster, unsigned round);

}  // namespace gpupath::schedule

// Checks, before a run, that its hosts can work together.
#pragma once

#include "launch/host_probe.hpp"

namespace gpupath::launch {

/// In Node::software: why gpupath-rank does not start there.
constexpr const char* rank_problem = "problem";

struct Preflight {
  /// The hosts that can run ranks.
  std::vector<Node> nodes;
  /// The others, each with why.
  Environment unusable;
  /// A line for each of those, and for each difference or limit that may spoil results.
  Words findings;
  /// How to look into the first unusable host.
  std::string advice;
};

/// `answers` are in the order of `hosts`, or for this machine if there are none.
Preflight check_hosts(const Words& hosts, std::vector<Answer<Node>> answers);

}  // namespace gpupath::launch

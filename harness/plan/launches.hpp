// Groups cases by what is fixed when ranks start: which ranks, and each one's GPU and environment.
#pragma once

#include <vector>

#include "fabric/settings.hpp"
#include "model/plan.hpp"

namespace gpupath::plan {

enum class BindPolicy { automatic, inherit };
constexpr auto names(BindPolicy /*tag*/) {
  return in_order("auto", "inherit");
}

RankSetup make_setup(const Transport& transport, const fabric::Endpoint& endpoint,
                     const Environment& ambient);

/// The launches of one repeat, in the order in which the config first needs them.
std::vector<Launch> group_launches(const Plan& plan, const Environment& ambient);
constexpr std::size_t outlined_ranks = 64;
/// The same for a cluster of like hosts, only to be shown. Each has the setups of its first and
/// last `outlined_ranks` alone, which tell its senders and receivers from another launch's.
/// It takes the cases out of the plan, since they may be a gigabyte.
std::vector<Launch> outline_launches(Plan& plan, const Environment& ambient);

/// Likewise, but all-pairs tests of one transport and memory share a launch if they share no rank.
std::vector<Launch> join_rails(const Plan& plan, const Environment& ambient);

/// One launch for the plan's local cases, of one process each, in which all hosts work at once.
/// `transport` carries only gpupath's own messages.
Launch join_hosts(const Plan& plan, const Transport& transport, const Environment& ambient);

/// As few steps as they fit in, taken in order. A local case has its host to itself.
std::vector<Batch> in_steps(std::vector<Case> cases);

/// A launch of `steps` alone, on those of the hosts of `whole` that take part in them.
Launch part_of(const Launch& whole, std::vector<Batch> steps, const Cluster& cluster);

/// Whether the ranks of `whole`, as they were started, can run `part` too.
bool includes(const Launch& whole, const Launch& part);

/// The host of each of the launch's ranks.
Words hosts_of(const Launch& launch, const Cluster& cluster);

}  // namespace gpupath::plan

#include "plan/changes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "fabric/variables.hpp"
#include "model/json/serialization.hpp"
#include "plan/rank_assignment.hpp"

namespace gpupath::plan {
namespace {

struct Planned {
  const Case* subject;
  std::size_t steps = 0;
};

std::map<std::string, Planned> by_id(const Plan& plan) {
  std::map<std::string, Planned> all;
  for (const auto& subject : plan.cases) all[case_id(subject)] = {&subject};
  for (const auto& each : plan.skipped) all[case_id(each.subject)] = {&each.subject};
  for (const auto& each : plan.all_pairs_tests)
    all[case_id(each.all)] = {&each.all, each.step_count()};
  return all;
}

std::string_view difference(const Planned& before, const Planned& now) {
  const auto as_stored = [](Case subject) {
    if (auto* transport = subject.transport()) fabric::hide_values(*transport);
    return subject;
  };
  auto first = as_stored(*before.subject);
  const auto second = as_stored(*now.subject);
  first.time_limit = second.time_limit;
  if (before.steps != now.steps) return "number of rounds";
  if (encode(first) == encode(second)) return {};
  first.expect = second.expect;
  if (encode(first) == encode(second)) return "expectation";
  first.sampling = second.sampling;
  return encode(first) == encode(second) ? "sampling" : "transport's settings";
}

/// What a host's figures rest on.
Environment traits_of(const Cluster& cluster, std::size_t host, const Indexes& ranks) {
  const auto& node = cluster.nodes[host];
  auto traits = node.software;
  traits.erase("build");
  traits["ranks"] = std::to_string(ranks.size());
  for (std::size_t i = 0; i < ranks.size(); ++i) {
    const auto& rank = cluster.ranks[ranks[i]];
    traits[fmt::format("the CPUs of its rank {}", i)] =
        rank.cpus.empty() ? "inherited" : format_ranges(rank.cpus);
    traits[fmt::format("the GPU of its rank {}", i)] =
        rank.gpu ? node.gpus[*rank.gpu].pci.bus_id : "none";
    traits[fmt::format("the NIC of its rank {}", i)] =
        rank.nic ? node.nics[*rank.nic].name : "none";
  }
  return traits;
}

}  // namespace

std::string plan_change(const Plan& before, const Plan& now) {
  if (before.repeats != now.repeats)
    return fmt::format("repeats was {}, and is now {}", before.repeats, now.repeats);
  const auto old_cases = by_id(before);
  const auto new_cases = by_id(now);
  for (const auto& [id, planned] : new_cases) {
    const auto old = old_cases.find(id);
    if (old == old_cases.end()) return "it now has " + describe(*planned.subject);
    if (const auto what = difference(old->second, planned); !what.empty())
      return fmt::format("the {} of {} changed", what, describe(*planned.subject));
  }
  for (const auto& [id, planned] : old_cases) {
    if (!new_cases.contains(id)) return "it no longer has " + describe(*planned.subject);
  }
  return {};
}

std::string cluster_change(const Cluster& before, const Cluster& now) {
  const auto old_ranks = ranks_by_node(before);
  const auto new_ranks = ranks_by_node(now);
  for (std::size_t host = 0; host < now.nodes.size(); ++host) {
    const auto& name = now.nodes[host].name;
    const auto old = static_cast<std::size_t>(std::ranges::find(before.nodes, name, &Node::name) -
                                              before.nodes.begin());
    if (old == before.nodes.size()) continue;
    const auto traits = traits_of(now, host, new_ranks[host]);
    for (const auto& [what, value] : traits_of(before, old, old_ranks[old])) {
      const auto current = lookup(traits, what).value_or("none");
      if (current != value)
        return fmt::format("on {}, {} changed from {} to {}", name, what, value, current);
    }
  }
  return {};
}

}  // namespace gpupath::plan

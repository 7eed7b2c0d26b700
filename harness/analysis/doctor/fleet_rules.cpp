#include "analysis/doctor/rule.hpp"

namespace gpupath::doctor {
namespace {

void odd_node(const RuleInput& input, RuleOutput& out) {
  // Pasted text tells too little of a host to compare it.
  if (input.hosts.size() < policy::fewest_like_parts ||
      std::ranges::any_of(input.hosts, [](const Host& host) { return is_partial(host.node); }))
    return;
  std::map<std::string, std::map<std::string, Words>> hosts_with;
  for (const auto& host : input.hosts) {
    for (const auto& [trait, value] : traits_of(host.node))
      hosts_with[trait][value].push_back(host.node.name);
  }
  for (const auto& [trait, values] : hosts_with) {
    const auto usual =
        std::ranges::max_element(values, {}, [](const auto& entry) { return entry.second.size(); });
    for (const auto& [value, hosts] : values) {
      if (value == usual->first || 2 * usual->second.size() <= input.hosts.size()) continue;
      out.add(warning, "", OddTrait{trait, value, usual->first, usual->second.size()}).hosts =
          hosts;
    }
  }
}

}  // namespace

std::vector<RuleEntry> fleet_rules() {
  return {{Rule::odd_node, nullptr, odd_node}};
}

}  // namespace gpupath::doctor

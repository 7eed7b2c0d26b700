
#include "analysis/compare/traits.hpp"
#include "analysis/doctor/rule.hpp"

namespace gpupath::doctor {
namespace {

using enum Severity;

void odd_node(const RuleInput& input, RuleOutput& out) {
  // Pasted text tells too little of a host to compare it.
  if (input.hosts.size() < 3 ||
      std::ranges::any_of(input.hosts, [](const Host& host) { return is_partial(host.node); }))
    return;
  std::map<std::string, std::map<std::string, Words>> hosts_with;
  for (const auto& host : input.hosts) {
    for (const auto& [trait, value] : analysis::traits_of(host.node))
      hosts_with[trait][value].push_back(host.node.name);
  }
  for (const auto& [trait, values] : hosts_with) {
    const auto usual =
        std::ranges::max_element(values, {}, [](const auto& entry) { return entry.second.size(); });
    for (const auto& [value, hosts] : values) {
      if (value == usual->first || 2 * usual->second.size() <= input.hosts.size()) continue;
      out.add(warning, some_of(hosts),
              fmt::format("Its {} is {}, where {} have {}.", trait, value.empty() ? "none" : value,
                          counted(usual->second.size(), "other host"), usual->first),
              "Bring it into line, unless it is meant to differ.");
    }
  }
}

}  // namespace

std::vector<Rule> fleet_rules() {
  return {{"odd-node", nullptr, odd_node}};
}

}  // namespace gpupath::doctor

#include "analysis/doctor/rule.hpp"
#include "analysis/figures/gpu_states.hpp"

namespace gpupath::doctor {
namespace {

const std::vector<Rule>& all_rules() {
  static const auto rules = [] {
    std::vector<Rule> list;
    for (const auto& more :
         {health_rules(), pcie_rules(), nccl_rules(), gdr_rules(), peer_rules(), network_rules(),
          host_rules(), curve_rules(), collective_rules(), import_rules(), fleet_rules()})
      list.insert(list.end(), more.begin(), more.end());
    return list;
  }();
  return rules;
}

RuleInput input_of(const analysis::Summary& summary, const Pasted& pasted) {
  RuleInput input{summary, pasted, {}, {}};
  std::map<std::string_view, std::size_t> positions;
  auto states = analysis::gpu_states(summary.cases);
  for (const auto& node : summary.info.cluster.nodes) {
    positions[node.name] = input.hosts.size();
    auto& host = input.hosts.emplace_back(Host{node});
    for (unsigned gpu = 0; gpu < node.gpus.size(); ++gpu)
      host.gpu_states.push_back(states[{node.name, gpu}]);
  }
  for (const auto& each : summary.cases) {
    if (each.figures) input.measured.push_back(&each);
    for (const auto& name : hosts_of(each.subject)) {
      if (const auto found = positions.find(name); found != positions.end())
        input.hosts[found->second].cases.push_back(&each);
    }
  }
  return input;
}

/// First the like devices of a host become one finding, then the like hosts.
void examine_hosts(const Rule& rule, const RuleInput& input, RuleOutput& all) {
  using Alike = std::tuple<Severity, std::string, std::string, std::optional<double>>;
  std::map<std::pair<Alike, std::string>, Words> hosts_with;
  std::map<std::pair<Alike, std::string>, std::vector<Site>> sites;
  for (const auto& host : input.hosts) {
    RuleOutput out;
    rule.on_host(input, host, out);
    std::map<Alike, Words> devices_with;
    for (const auto& each : out.findings)
      add_once(devices_with[{each.severity, each.evidence, each.fix, each.gain}], each.subject);
    for (const auto& [alike, devices] : devices_with) {
      const std::pair key(alike, some_of(devices));
      hosts_with[key].push_back(host.node.name);
      for (const auto& device : devices) sites[key].push_back({host.node.name, device});
    }
    // A paste lacks most of a host, and its sections are listed instead.
    if (is_partial(host.node) && host.node.pci.empty()) continue;
    for (const auto& each : out.unchecked) {
      if (std::ranges::count(all.unchecked, each) == 0) all.unchecked.push_back(each);
    }
  }
  for (const auto& [found, hosts] : hosts_with) {
    const auto& [severity, evidence, fix, gain] = found.first;
    all.add(severity,
            found.second.empty() ? some_of(hosts) : found.second + " on " + some_of(hosts),
            evidence, fix, gain);
    all.findings.back().sites = sites[found];
  }
}

}  // namespace

std::vector<Device> devices_of(const Node& node) {
  std::vector<Device> devices;
  for (unsigned gpu = 0; gpu < node.gpus.size(); ++gpu) {
    // Its PCIe link then carries no data.
    if (has_nvlink_to_host(node, node.gpus[gpu]) && !node.gpus[gpu].data_direct) continue;
    const auto& pci = node.gpus[gpu].pci;
    devices.push_back({fmt::format("GPU{}", gpu), pci, node.function(pci.bus_id), gpu, nullptr});
  }

  for (const auto& nic : node.nics) {
    // Of a card's ports, the first that is not down stands for it.
    const auto stands_before = [&](const Nic& other) {
      return card_of(other.pci) == card_of(nic.pci) &&
             std::pair(other.state == PortState::down, &other) <
                 std::pair(nic.state == PortState::down, &nic);
    };
    if (!nic.pci.bus_id.empty() && !nic.management &&
        std::ranges::none_of(node.nics, stands_before))
      devices.push_back({nic.name, nic.pci, node.function(nic.pci.bus_id), std::nullopt, &nic});
  }
  return devices;
}

void sort_findings(std::vector<Finding>& findings) {
  std::ranges::stable_sort(findings, {}, [](const Finding& each) {
    return std::pair(
        position_in({Severity::problem, Severity::warning, Severity::note}, each.severity),
        -each.gain.value_or(1));
  });
}

Diagnosis diagnose(const analysis::Summary& summary, const Pasted& pasted) {
  const auto input = input_of(summary, pasted);
  RuleOutput out;
  for (const auto& rule : all_rules()) {
    if (rule.on_host != nullptr) examine_hosts(rule, input, out);
    if (rule.on_all != nullptr) rule.on_all(input, out);
    for (auto& finding : out.findings) {
      if (!finding.rule.empty()) continue;
      finding.rule = rule.name;
      finding.blame = rule.blame;
    }
  }
  if (input.measured.empty() && summary.matrices.empty() && pasted.sections.empty() &&
      summary.info.purpose != Purpose::health)
    out.skip("paths, curves, contention and slow hosts",
             "they need measurements; give the doctor a results directory");
  sort_findings(out.findings);
  return {out.findings, out.unchecked,
          std::ranges::any_of(summary.cases, &CaseResult::simulated) ||
              std::ranges::any_of(summary.matrices, &analysis::PairMatrix::simulated),
          out.judged};
}

Words rule_names() {
  Words words;
  for (const auto& rule : all_rules()) words.emplace_back(rule.name);
  return words;
}

}  // namespace gpupath::doctor

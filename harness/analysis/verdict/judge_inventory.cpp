// The devices of each host, against what the user expects and what most hosts have.
#include <fmt/format.h>

#include <algorithm>

#include "analysis/policy.hpp"
#include "analysis/verdict/inventory.hpp"
#include "analysis/verdict/judging.hpp"

namespace gpupath::analysis {
namespace {

using evidence::DeviceKind;
using evidence::Quantity;

void add_unmet(Judging& judging, Check& check, State state, const std::string& device,
               const Evidence& found) {
  check.unmet.push_back(found);
  judging.add({Rule::inventory, found, state, Place::host, {check.name}, device});
}

void check_devices(Judging& judging, const Node& node, DeviceKind kind,
                   const std::vector<WorkingDevice>& devices, std::optional<unsigned> count,
                   std::optional<unsigned> width) {
  using enum Check::Of;
  auto& checks = judging.verdict.checks;
  if (count) checks.push_back({kind == DeviceKind::gpu ? gpus : nics, node.name});
  if (count && devices.size() != *count)
    add_unmet(judging, checks.back(), State::faulty, "",
              evidence::DeviceCount{&node, kind, devices.size(), count});
  if (!width) return;
  checks.push_back({kind == DeviceKind::gpu ? gpu_links : nic_links, node.name});
  if (devices.empty())
    add_unmet(judging, checks.back(), State::faulty, "", evidence::DeviceCount{&node, kind, 0, {}});
  for (const auto& each : devices) {
    if (each.width < width)
      add_unmet(judging, checks.back(), each.width ? State::faulty : State::inconclusive, each.name,
                evidence::DeviceWidth{kind, each.name, each.width, *width});
  }
}

/// By device, which is empty for the whole host.
using Quantities = std::map<std::pair<std::string, Quantity>, unsigned>;

Quantities quantities_of(const Node& node, const HostInventory& inventory) {
  Quantities all{{{"", Quantity::gpus}, static_cast<unsigned>(inventory.gpus.size())},
                 {{"", Quantity::nics}, static_cast<unsigned>(inventory.nics.size())}};
  Bytes memory;
  for (const auto& domain : node.numa) memory = memory + domain.memory;
  if (memory.count > 0)
    all[{"", Quantity::memory_gib}] = static_cast<unsigned>(memory.count >> 30U);
  for (const auto* devices : {&inventory.gpus, &inventory.nics}) {
    for (const auto& each : *devices) {
      if (each.width) all[{each.name, Quantity::lanes}] = *each.width;
      if (each.rate) all[{each.name, Quantity::gigabits}] = *each.rate;
    }
  }
  return all;
}

bool is_less(Quantity quantity, unsigned own, unsigned other) {
  return quantity == Quantity::memory_gib ? own + 1 < policy::same_memory_share * other
                                          : own < other;
}

void check_against_most(Judging& judging, const std::vector<HostInventory>& inventories) {
  const auto& nodes = judging.nodes;
  auto& checks = judging.verdict.checks;
  std::map<Quantities::key_type, std::multimap<unsigned, std::size_t, std::greater<>>>
      hosts_by_value;
  const auto first_check = checks.size();
  for (std::size_t host = 0; host < nodes.size(); ++host) {
    for (const auto& [key, value] : quantities_of(nodes[host], inventories[host]))
      hosts_by_value[key].emplace(value, host);
    checks.push_back({Check::Of::likeness, nodes[host].name});
  }
  for (const auto& [key, hosts] : hosts_by_value) {
    const auto& [device, quantity] = key;
    // More than half have at least `usual`, and at least half `best`.
    const auto usual = std::next(hosts.begin(), std::ssize(hosts) / 2)->first;
    const auto best = std::next(hosts.begin(), (std::ssize(hosts) - 1) / 2)->first;
    for (const auto& [value, host] : hosts) {
      if (!is_less(quantity, value, best)) continue;
      const bool sure = is_less(quantity, value, usual);
      add_unmet(judging, checks[first_check + host], sure ? State::faulty : State::inconclusive,
                device,
                evidence::LessThanOthers{&nodes[host], quantity, device, value, sure ? usual : best,
                                         sure});
    }
  }
}

/// A GPU on the bus that no driver serves, where the run wanted it.
void check_drivers(Judging& judging) {
  std::set<std::string> wanted;
  for (const auto& each : judging.summary.cases) {
    if (each.reason.cause == Cause::no_gpu) wanted.insert(each.reason.host);
  }
  for (const auto& node : judging.nodes) {
    if (!node.gpus.empty() && !node.cuda_driver && !node.cuda_problem.empty() &&
        wanted.contains(node.name))
      judging.add({Rule::no_gpu_driver,
                   evidence::NoGpuDriver{&node, true},
                   State::faulty,
                   Place::host,
                   {node.name}});
  }
}

}  // namespace

void judge_inventory(Judging& judging) {
  const auto& expected = judging.summary.info.expect;
  if (!expected || expected->gpus != 0U) check_drivers(judging);
  if (!expected) return;
  const auto inventories = inventories_of(judging.summary);
  for (std::size_t host = 0; host < inventories.size(); ++host) {
    check_devices(judging, judging.nodes[host], DeviceKind::gpu, inventories[host].gpus,
                  expected->gpus, expected->gpu_link_width);
    check_devices(judging, judging.nodes[host], DeviceKind::nic, inventories[host].nics,
                  expected->nics, expected->nic_link_width);
  }
  if (expected->like_most_hosts && inventories.size() > 1) check_against_most(judging, inventories);
}

}  // namespace gpupath::analysis

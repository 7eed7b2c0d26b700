// The devices of each host, against what the user expects and what most hosts have.
#include <fmt/format.h>

#include <algorithm>

#include "analysis/verdict/commands.hpp"
#include "analysis/verdict/evidence.hpp"
#include "analysis/verdict/inventory.hpp"

namespace gpupath::analysis {
namespace {

constexpr const char* width_fix =
    "Reseat the card, and check its riser and the slot's settings in the BIOS.";

std::string count_fix(const Node& node, std::string_view kind) {
  if (kind == "NIC")
    return "Check the cables, the switch ports and the subnet manager; 'ibstat' shows each port.";
  const auto unusable =
      std::ranges::find_if(node.gpus, [](const Gpu& gpu) { return !gpu.unusable.empty(); });
  const auto& why = unusable != node.gpus.end() ? unusable->unusable : node.cuda_problem;
  return (why.empty() ? "" : "The cause given is: " + why + ". ") +
         "Check the driver with 'nvidia-smi', and the kernel log for Xid errors.";
}

void check_devices(Evidence& evidence, const Node& node, const std::string& kind,
                   const std::vector<WorkingDevice>& devices, std::optional<unsigned> count,
                   std::optional<unsigned> width) {
  const auto add = [&](State state, const std::string& device, const std::string& text,
                       const std::string& fix) {
    auto& check = evidence.checks.back();
    check.unmet.push_back(text);
    evidence.add({.state = state,
                  .place = Place::host,
                  .rule = "inventory",
                  .hosts = {node.name},
                  .device = device,
                  .evidence = fmt::format("{}s: {}.", kind, text),
                  .fix = fix,
                  .command = state == State::faulty
                                 ? ""
                                 : shell_command(command_to_repeat(evidence.summary.info)),
                  .kind = kind + device});
  };
  if (count) evidence.checks.push_back({"inventory", fmt::format("{}s on {}", kind, node.name)});
  if (count && devices.size() != *count)
    add(State::faulty, "", fmt::format("{} working, not {}", devices.size(), *count),
        count_fix(node, kind));
  if (!width) return;
  evidence.checks.push_back({"inventory", fmt::format("{} links on {}", kind, node.name)});
  if (devices.empty()) add(State::faulty, "", "there is no working " + kind, count_fix(node, kind));
  for (const auto& each : devices) {
    if (!each.width)
      add(State::inconclusive, each.name, each.name + " has an unknown width",
          "Run where sysfs shows the PCIe links, or do not expect a width.");
    if (each.width && each.width < width)
      add(State::faulty, each.name,
          fmt::format("{} is x{}, not x{}", each.name, *each.width, *width), width_fix);
  }
}

/// Something of which more is better, such as the GPUs of a host or the lanes of one device.
struct Quantity {
  std::string device;
  std::string what;
  auto operator<=>(const Quantity&) const = default;
};

std::map<Quantity, unsigned> quantities_of(const Node& node, const HostInventory& inventory) {
  std::map<Quantity, unsigned> all{
      {{"", "working GPUs"}, static_cast<unsigned>(inventory.gpus.size())},
      {{"", "working NICs"}, static_cast<unsigned>(inventory.nics.size())}};
  Bytes memory;
  for (const auto& domain : node.numa) memory = memory + domain.memory;
  if (memory.count > 0) all[{"", "GiB of memory"}] = static_cast<unsigned>(memory.count >> 30U);
  for (const auto* devices : {&inventory.gpus, &inventory.nics}) {
    for (const auto& each : *devices) {
      if (each.width) all[{each.name, "PCIe lanes"}] = *each.width;
      if (each.rate) all[{each.name, "Gb/s"}] = *each.rate;
    }
  }
  return all;
}

bool is_less(const Quantity& quantity, unsigned own, unsigned other) {
  // Firmware keeps a little memory, and not the same on every host.
  return quantity.what.starts_with("GiB") ? own + 1 < 0.97 * other : own < other;
}

std::string fix_for(const Quantity& quantity, const Node& node) {
  if (quantity.what.starts_with("working")) return count_fix(node, quantity.what.substr(8, 3));
  if (quantity.what == "Gb/s") return "Check the cable and the speed of the switch port.";
  return quantity.device.empty() ? "Check its memory modules." : width_fix;
}

void check_against_most(Evidence& evidence, const std::vector<HostInventory>& inventories) {
  const auto& nodes = evidence.nodes;
  std::map<Quantity, std::multimap<unsigned, std::size_t, std::greater<>>> hosts_by_value;
  const auto first_check = evidence.checks.size();
  for (std::size_t host = 0; host < nodes.size(); ++host) {
    for (const auto& [quantity, value] : quantities_of(nodes[host], inventories[host]))
      hosts_by_value[quantity].emplace(value, host);
    evidence.checks.push_back({"inventory", nodes[host].name + " against most hosts"});
  }
  for (const auto& [quantity, hosts] : hosts_by_value) {
    // More than half have at least `usual`, and at least half `best`.
    const auto usual = std::next(hosts.begin(), std::ssize(hosts) / 2)->first;
    const auto best = std::next(hosts.begin(), (std::ssize(hosts) - 1) / 2)->first;
    for (const auto& [value, host] : hosts) {
      if (!is_less(quantity, value, best)) continue;
      const bool sure = is_less(quantity, value, usual);
      const auto text = fmt::format(
          "{} has {} {}; {} have {}", quantity.device.empty() ? "It" : quantity.device, value,
          quantity.what, sure ? "most hosts" : "half of the hosts", sure ? usual : best);
      evidence.checks[first_check + host].unmet.push_back(text);
      evidence.add(
          {.state = sure ? State::faulty : State::inconclusive,
           .place = Place::host,
           .rule = "inventory",
           .hosts = {nodes[host].name},
           .device = quantity.device,
           .evidence = text + ".",
           .fix = fix_for(quantity, nodes[host]),
           .command = sure ? ""
                           : shell_command(Words{"gpupath", "check", evidence.summary.directory,
                                                 "--expect", "good.yaml"})});
    }
  }
}

/// A GPU on the bus that no driver serves, where the run wanted it.
void check_drivers(Evidence& evidence) {
  std::set<std::string> wanted;
  for (const auto& each : evidence.summary.cases) {
    if (each.reason.cause == Cause::no_gpu) wanted.insert(each.reason.host);
  }
  for (const auto& node : evidence.nodes) {
    if (node.gpus.empty() || node.cuda_driver || node.cuda_problem.empty() ||
        !wanted.contains(node.name))
      continue;
    evidence.add({.state = State::faulty,
                  .place = Place::host,
                  .rule = "no-gpu-driver",
                  .hosts = {node.name},
                  .evidence = fmt::format("It has {} on its PCI bus, and no driver for any: {}.",
                                          counted(node.gpus.size(), "GPU"), node.cuda_problem),
                  .fix = "Install the GPU driver, or give the container access to it."});
  }
}

}  // namespace

void judge_inventory(Evidence& evidence) {
  const auto& expected = evidence.summary.info.expect;
  if (!expected || expected->gpus != 0U) check_drivers(evidence);
  if (!expected) return;
  const auto inventories = inventories_of(evidence.summary);
  for (std::size_t host = 0; host < inventories.size(); ++host) {
    check_devices(evidence, evidence.nodes[host], "GPU", inventories[host].gpus, expected->gpus,
                  expected->gpu_link_width);
    check_devices(evidence, evidence.nodes[host], "NIC", inventories[host].nics, expected->nics,
                  expected->nic_link_width);
  }
  if (expected->like_most_hosts && inventories.size() > 1)
    check_against_most(evidence, inventories);
}

}  // namespace gpupath::analysis

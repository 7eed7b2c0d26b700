#include "report/sections/hardware.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "model/hardware/fabrics.hpp"
#include "report/formats/formats.hpp"

namespace gpupath::report {
namespace {

std::string describe_port(const Nic& nic) {
  Words words;
  if (!nic.product.empty() || !nic.model.empty())
    words.push_back(nic.product.empty() ? nic.model : nic.product);
  if (nic.line_rate) words.push_back(fmt::format("{:g} Gb/s", nic.line_rate->gb_per_second() * 8));
  if (nic.layer != LinkLayer::unknown)
    words.emplace_back(nic.layer == LinkLayer::ethernet ? "Ethernet" : "InfiniBand");
  if (nic.bond_members) words.push_back(fmt::format("(a bond of {})", *nic.bond_members));
  if (nic.state == PortState::down) words.emplace_back("(down)");
  return words.empty() ? nic.name : join(words, " ");
}

/// "8 x A, 2 x B".
std::string tally(const Words& names) {
  Words kinds;
  for (const auto& name : names) add_once(kinds, name);
  for (auto& kind : kinds) kind = fmt::format("{} x {}", std::ranges::count(names, kind), kind);
  return join(kinds, "; ");
}

std::string explain(UnusedPort::Reason reason) {
  switch (reason) {
    using enum UnusedPort::Reason;
    case down: return "the port is down";
    case no_verbs: return "no verbs device, so UCX cannot use it";
    case management: return "for managing the NVSwitches";
    case link_layer: return "another link layer than the compute fabric";
    case slower: return "another rate than the compute fabric";
    case subnet: return "another subnet than the compute fabric";
    case far_from_gpus: return "not on a GPU's PCIe switch, as the compute fabric's ports are";
  }
  return {};
}

}  // namespace

std::string describe_nvlinks(const Node& node, const Gpu& gpu) {
  // By rate, since a mesh has many like ends.
  std::vector<std::pair<std::string, Words>> ends;
  for (const auto& links : gpu.nvlinks.value_or(std::vector<NvLinks>{})) {
    const auto peer =
        std::ranges::find(node.gpus, links.peer, [](const Gpu& each) { return each.pci.bus_id; });
    const auto rate =
        links.rate ? fmt::format("{:.0f} GB/s", links.rate->gb_per_second()) : "an unknown rate";
    auto same = std::ranges::find(ends, rate, &decltype(ends)::value_type::first);
    if (same == ends.end()) same = ends.insert(same, {rate, {}});
    same->second.push_back(peer != node.gpus.end()  ? fmt::format("GPU{}", peer - node.gpus.begin())
                           : links.peer == "switch" ? "a switch"
                           : links.peer == "host"   ? "the CPU"
                                                    : links.peer);
  }
  Words parts;
  for (const auto& [rate, peers] : ends)
    parts.push_back(
        fmt::format("{} to {}{}", rate, peers.size() > 1 ? "each of " : "", join(peers, ", ")));
  return parts.empty() && has_nvlink_to_host(node, gpu) ? "an unknown rate to the CPU"
                                                        : join(parts, "; ");
}

Words describe_hardware(const Node& node) {
  Words gpus;
  for (const auto& gpu : node.gpus) {
    double total = 0;
    for (const auto& links : gpu.nvlinks.value_or(std::vector<NvLinks>{}))
      total += links.rate.value_or(Bandwidth{}).gb_per_second();
    gpus.push_back(gpu.name + (total > 0 ? fmt::format(" with {:.0f} GB/s of NVLink", total) : "") +
                   (gpu.mig ? " (MIG)" : "") + (gpu.exclusive ? " (exclusive-process)" : "") +
                   (is_simulated_gpu(gpu.name) ? fmt::format(" [{}]", simulated_label) : ""));
  }
  Words lines;
  if (!gpus.empty()) lines.push_back("GPUs: " + tally(gpus));
  const auto fabrics = fabrics_of(node);
  for (const auto& fabric : fabrics) {
    Words ports;
    for (const auto nic : fabric) ports.push_back(describe_port(node.nics[nic]));
    lines.push_back((&fabric == fabrics.data() ? "Compute fabric: " : "Other fabric: ") +
                    tally(ports));
  }
  return lines;
}

Words describe_unused_ports(const Node& node) {
  std::map<UnusedPort::Reason, Words> names;
  for (const auto& port : unused_ports(node))
    names[port.reason].push_back(node.nics[port.nic].name);
  Words lines;
  for (const auto& [reason, ports] : names)
    lines.push_back(join(ports, ", ") + ": " + explain(reason));
  return lines;
}

void add_by_host(Document& out, const std::string& title, const Cluster& cluster,
                 Words (*describe)(const Node&)) {
  std::map<Words, Words> hosts;
  for (const auto& node : cluster.nodes) {
    if (auto lines = describe(node); !lines.empty()) hosts[std::move(lines)].push_back(node.name);
  }
  for (const auto& [lines, names] : hosts) {
    out.add(Heading{fmt::format("{} {}", title, some_of(names))});
    for (const auto& line : lines) out.add(Item{line});
  }
}

}  // namespace gpupath::report

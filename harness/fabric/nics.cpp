#include "fabric/nics.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "fabric/settings.hpp"
#include "model/hardware/distance.hpp"

namespace gpupath::fabric {
namespace {

bool is_position(std::string_view word) {
  return word.find_first_not_of("0123456789") == std::string_view::npos;
}

Devices named_devices(const std::string& list, RequestedPath path, const Node& node) {
  Words known;
  for (const auto& nic : node.nics) {
    if (path != RequestedPath::tcp && nic.verbs && nic.state != PortState::down)
      known.push_back(port_name(nic));
  }
  if (!needs_rdma(path)) known.insert(known.end(), node.interfaces.begin(), node.interfaces.end());
  Devices devices;
  for (const auto& part : split(list, ',')) {
    const std::string name(trim(part));
    const auto found = std::ranges::find_if(known, [&](const std::string& each) {
      return each == name || each.starts_with(name + ":");
    });
    if (found == known.end()) {
      return {.obstacle =
                  fmt::format("{} has no working {} for {}; it has {}", node.name, quote(name),
                              name_of(path), known.empty() ? "none" : join(known, ", "))};
    }
    devices.names.push_back(*found);
  }
  return devices;
}

/// The `count` nearest: the rank's own NIC, then the others by their distance from its GPU or
/// cores.
Fabric nearest_first(Fabric nics, const Node& node, const Rank& rank, std::size_t count) {
  if (count == 1 && std::ranges::count(nics, rank.nic) > 0) return {*rank.nic};
  const auto home = home_of(node, rank);
  std::vector<std::pair<bool, std::size_t>> order(node.nics.size());
  for (const auto nic : nics)
    order[nic] = {nic != rank.nic, remoteness_between(home, node.nics[nic].pci)};
  std::ranges::stable_sort(nics, {}, [&](unsigned nic) { return order[nic]; });
  nics.resize(std::min(count, nics.size()));
  return nics;
}

}  // namespace

Fabric working_nics(const Node& node, const Transport& transport) {
  return working_ports(node, find_fabric(node, options_on(transport, node).fabric));
}

bool keeps_to_tcp(const Transport& transport) {
  return transport.path == RequestedPath::tcp || transport.pml() == Pml::ob1 ||
         transport.options.provider == "tcp";
}

bool follows_rails(const Transport& transport, const Node& node) {
  const auto options = options_on(transport, node);
  return !keeps_to_tcp(transport) && !is_intra_node_only(transport.path) &&
         options.nic.value_or("nearest") == "nearest" && !options.rails &&
         !options.env.contains("UCX_NET_DEVICES");
}

const Nic* find_nic(const Node& node, std::string_view device) {
  const auto found = std::ranges::find(node.nics, device.substr(0, device.rfind(':')), &Nic::name);
  return found != node.nics.end() ? &*found : nullptr;
}

std::size_t rail_count(const Node& node, const Transport& transport) {
  std::size_t count = 0;
  for (const auto nic : working_nics(node, transport))
    count = std::max<std::size_t>(count, node.nics[nic].rail.value_or(0) + 1);
  return count;
}

TransportOptions options_on(const Transport& transport, const Node& node) {
  auto options = transport.options;
  for (const auto& each : transport.overrides) {
    if (!node.is_named(each.host)) continue;
    if (each.options.fabric) options.fabric = each.options.fabric;
    if (each.options.nic) options.nic = each.options.nic;
    if (each.options.rails) options.rails = each.options.rails;
    for (const auto& [name, value] : each.options.env) options.env[name] = value;
  }
  return options;
}

Devices choose_devices(const Transport& transport, const Node& node, const Rank& rank,
                       const Words& ports) {
  if (is_intra_node_only(transport.path)) return {};
  const auto options = options_on(transport, node);
  const auto choice = options.nic.value_or("nearest");
  if (choice != "nearest" && choice != "farthest" && !is_position(choice))
    return named_devices(choice, keeps_to_tcp(transport) ? RequestedPath::tcp : transport.path,
                         node);
  if (keeps_to_tcp(transport)) return {};

  auto nics = nearest_first(working_nics(node, transport), node, rank,
                            choice == "nearest" ? options.rails.value_or(1) : node.nics.size());
  if (nics.empty() && options.fabric)
    return {.obstacle = fmt::format(
                "{} has no working port in the fabric {}; 'gpupath topo' lists its fabrics",
                node.name, quote(*options.fabric))};
  if (nics.empty() && choice == "nearest") return {};
  if (choice == "farthest") std::ranges::reverse(nics);
  const auto rail_of = [&](unsigned nic) { return node.nics[nic].rail; };
  if (is_position(choice)) std::ranges::sort(nics, {}, rail_of);
  const auto first = is_position(choice)
                         ? std::ranges::find(nics, parse_count(choice, 0, 1023), rail_of)
                         : nics.begin();
  if (first == nics.end()) {
    return {.obstacle = fmt::format("{} has {}, and none for nic: {}", node.name,
                                    counted(nics.size(), "working RDMA NIC"), choice)};
  }
  std::rotate(nics.begin(), first, nics.end());
  // A server may send on several rails to a client that has one.
  nics.resize(std::min<std::size_t>(options.rails.value_or(1), nics.size()));

  Devices devices{ports};
  for (const auto nic : ports.empty() ? nics : Fabric{})
    devices.names.push_back(port_name(node.nics[nic]));
  // A peer may have no RDMA.
  if (!needs_rdma(transport.path) && transport.pml() == Pml::ucx)
    devices.names.insert(devices.names.end(), node.interfaces.begin(), node.interfaces.end());
  return devices;
}

std::vector<Transport> for_each_nic(const Transport& transport, std::size_t count) {
  if (transport.options.nic != "each") return {transport};
  std::vector<Transport> all(std::max<std::size_t>(count, 1), transport);
  for (std::size_t i = 0; i < all.size(); ++i) {
    all[i].options.nic = std::to_string(i);
    all[i].name += fmt::format("+nic={}", i);
  }
  return all;
}

bool uses_data_direct(const Node& node) {
  const auto version = split(lookup(node.software, "ucx").value_or("1.20") + ".", '.');
  return version[0] != "1" || std::strtoul(version[1].c_str(), nullptr, 10) >= 20;
}

}  // namespace gpupath::fabric

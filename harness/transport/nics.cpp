#include "transport/nics.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/distance.hpp"
#include "transport/settings.hpp"

namespace gpupath::transport {
namespace {

std::string port_name(const Nic& nic) {
  return fmt::format("{}:{}", nic.name, nic.port);
}

bool is_position(std::string_view word) {
  return word.find_first_not_of("0123456789") == std::string_view::npos;
}

Devices named_devices(const std::string& list, RequestedPath path, const Node& node) {
  Words known;
  if (path != RequestedPath::tcp) {
    for (const auto index : working_nics(node)) known.push_back(port_name(node.nics[index]));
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

/// The rank's own NIC first, then the others by their distance from its GPU or cores.
std::vector<unsigned> nearest_first(const Node& node, const Rank& rank) {
  PciLocation home;
  home.numa = rank.numa;
  if (rank.gpu) home = node.gpus.at(*rank.gpu).pci;
  auto nics = working_nics(node);
  std::ranges::stable_sort(nics, {}, [&](unsigned nic) {
    return std::pair(nic != rank.nic, distance_between(home, node.nics[nic].pci));
  });
  return nics;
}

}  // namespace

std::vector<unsigned> working_nics(const Node& node) {
  std::vector<unsigned> working;
  for (unsigned index = 0; index < node.nics.size(); ++index) {
    if (node.nics[index].verbs && node.nics[index].state != PortState::down)
      working.push_back(index);
  }
  return working;
}

TransportOptions options_on(const Transport& transport, const std::string& host) {
  auto options = transport.options;
  for (const auto& each : transport.overrides) {
    if (lowercase(each.host) != lowercase(host)) continue;
    if (each.options.nic) options.nic = each.options.nic;
    if (each.options.rails) options.rails = each.options.rails;
    for (const auto& [name, value] : each.options.env) options.env[name] = value;
  }
  return options;
}

Devices choose_devices(const Transport& transport, const Node& node, const Rank& rank) {
  if (is_intra_node_only(transport.path)) return {};
  const auto options = options_on(transport, node.name);
  const auto choice = options.nic.value_or("nearest");
  if (choice != "nearest" && choice != "farthest" && !is_position(choice))
    return named_devices(choice, transport.path, node);
  if (transport.path == RequestedPath::tcp) return {};

  auto nics = nearest_first(node, rank);
  if (choice == "farthest") std::ranges::reverse(nics);
  const auto first = is_position(choice) ? parse_count(choice, 0, 1023) : 0;
  // A server may send on several rails to a client that has one.
  const auto rails = std::min<std::size_t>(options.rails.value_or(1), nics.size());
  if (nics.size() <= first) {
    if (choice == "nearest") return {};
    return {.obstacle = fmt::format("{} has {}, too few for this transport", node.name,
                                    counted(nics.size(), "working RDMA NIC"))};
  }
  if (is_position(choice)) {
    std::ranges::sort(nics);
    std::rotate(nics.begin(), nics.begin() + first, nics.end());
  }
  Devices devices;
  for (unsigned rail = 0; rail < rails; ++rail)
    devices.names.push_back(port_name(node.nics[nics[rail]]));
  // A peer may have no RDMA.
  if (!needs_rdma(transport.path))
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

}  // namespace gpupath::transport

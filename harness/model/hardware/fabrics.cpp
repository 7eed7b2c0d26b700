#include "model/hardware/fabrics.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

#include "model/hardware/distance.hpp"

namespace gpupath {
namespace {

bool works(const Nic& nic) {
  return nic.verbs && nic.state != PortState::down;
}

/// A topology file has no port rates, so there the PCIe link stands for them.
double speed_of(const Nic& nic) {
  return (nic.line_rate ? nic.line_rate : nic.pci.link).value_or(Bandwidth{1}).bytes_per_second;
}

bool is_beside(const Gpu& gpu, const Nic& nic) {
  return share_a_switch(gpu.pci, nic.pci) ||
         (gpu.data_direct && gpu.data_direct->bus_id == nic.data_direct);
}

std::size_t gpus_beside(const Node& node, const Fabric& ports) {
  return static_cast<std::size_t>(std::ranges::count_if(node.gpus, [&](const Gpu& gpu) {
    return std::ranges::any_of(ports, [&](unsigned nic) { return is_beside(gpu, node.nics[nic]); });
  }));
}

/// Whether `ports` give every GPU an equal number, so that no further port is one of them gone bad.
bool is_complete(const Node& node, const Fabric& ports) {
  return node.gpus.size() > 1 && !ports.empty() && ports.size() % node.gpus.size() == 0;
}

Fabric ports_where(const Node& node, Fabric ports, const auto& test) {
  std::erase_if(ports, [&](unsigned nic) { return !test(node.nics[nic]); });
  return ports;
}

/// Subnets with equally many ports are the rails or planes of one fabric.
Fabric main_subnets(const Node& node, const Fabric& ports) {
  std::map<std::string, std::size_t> sizes;
  for (const auto nic : ports) ++sizes[node.nics[nic].subnet];
  if (sizes.empty() || sizes.contains("")) return ports;
  std::map<std::size_t, Fabric> by_size;
  for (const auto nic : ports) by_size[sizes[node.nics[nic].subnet]].push_back(nic);
  const auto most =
      std::ranges::max_element(by_size, {}, [](auto& each) { return each.second.size(); });
  return most->second.size() >= node.gpus.size() ? most->second : ports;
}

/// The fabric of `first`, among the ports that no other has taken.
Fabric fabric_around(const Node& node, const Nic& first, Fabric free) {
  free = ports_where(node, free, [&](const Nic& nic) {
    const bool same_model = !nic.model.empty() && nic.model == first.model;
    return nic.layer == first.layer && nic.verbs == first.verbs &&
           (same_model || speed_of(nic) == speed_of(first));
  });
  // Where every GPU has a port on its switch, those on the CPUs serve storage.
  const auto near = ports_where(node, free, [&](const Nic& nic) {
    return std::ranges::any_of(node.gpus, [&](const Gpu& gpu) { return is_beside(gpu, nic); });
  });
  if (!near.empty() && gpus_beside(node, near) == node.gpus.size()) free = near;

  auto sound =
      main_subnets(node, ports_where(node, free, [&](const Nic& nic) {
                     return nic.state != PortState::down && speed_of(nic) == speed_of(first);
                   }));
  if (is_complete(node, sound)) return sound;
  return ports_where(node, free, [&](const Nic& nic) {
    const auto same_subnet = [&](unsigned other) { return node.nics[other].subnet == nic.subnet; };
    // With a subnet for each rail, a slow port is alone in its own.
    const auto alone =
        std::ranges::count_if(free, same_subnet) == 1 && speed_of(nic) != speed_of(first);
    return sound.empty() || nic.subnet.empty() || alone || std::ranges::any_of(sound, same_subnet);
  });
}

/// The rail that `nic` has on the host with the most, if the two are cabled or built alike.
std::optional<unsigned> rail_like(const Nic& nic, const Node& model, const Fabric& rails) {
  const auto only = [&](auto key) -> std::optional<unsigned> {
    const auto same =
        ports_where(model, rails, [&](const Nic& other) { return key(other) == key(nic); });
    if (key(nic).empty() || same.size() != 1) return std::nullopt;
    return std::ranges::find(rails, same.front()) - rails.begin();
  };
  const auto by_subnet = only([](const Nic& it) { return it.subnet; });
  return by_subnet ? by_subnet : only([](const Nic& it) { return it.pci.bus_id; });
}

/// `rails` is by the position of each NIC.
void number_rails(const Node& node, const Fabric& ports, const Node& model,
                  const Fabric& model_ports, std::vector<std::optional<unsigned>>& rails) {
  std::map<unsigned, unsigned> matched;
  for (const auto nic : ports) {
    if (const auto rail = rail_like(node.nics[nic], model, model_ports)) matched[*rail] = nic;
  }
  for (unsigned i = 0; i < ports.size(); ++i) rails[ports[i]] = i;
  if (matched.size() < ports.size()) return;
  for (const auto& [rail, nic] : matched) rails[nic] = rail;
}

UnusedPort::Reason why_unused(const Nic& nic, const Nic& rail) {
  using enum UnusedPort::Reason;
  if (nic.management) return management;
  if (!nic.verbs) return no_verbs;
  if (nic.state == PortState::down) return down;
  if (nic.layer != rail.layer) return link_layer;
  if (speed_of(nic) != speed_of(rail)) return slower;
  return nic.subnet != rail.subnet ? subnet : far_from_gpus;
}

}  // namespace

std::vector<Fabric> fabrics_of(const Node& node) {
  if (node.fabrics) return *node.fabrics;
  Fabric free(node.nics.size());
  std::iota(free.begin(), free.end(), 0);
  free = ports_where(node, free, [](const Nic& nic) { return !nic.management; });
  std::vector<Fabric> fabrics;
  while (!free.empty()) {
    const auto fastest = std::ranges::max(free, {}, [&](unsigned nic) {
      return std::pair(works(node.nics[nic]), speed_of(node.nics[nic]));
    });
    const auto& fabric = fabrics.emplace_back(fabric_around(node, node.nics[fastest], free));
    std::erase_if(free, [&](unsigned nic) { return std::ranges::count(fabric, nic) > 0; });
  }
  std::ranges::stable_sort(fabrics, std::greater{}, [&](const Fabric& fabric) {
    double total = 0;
    for (const auto nic : working_ports(node, fabric)) total += speed_of(node.nics[nic]);
    // A fast pair of storage ports must not outrank many slower ones beside the GPUs.
    return std::tuple(total > 0, gpus_beside(node, fabric), total,
                      node.nics[fabric.front()].layer == LinkLayer::infiniband);
  });
  return fabrics;
}

Fabric find_fabric(const Node& node, const std::optional<std::string>& name) {
  if (!name && node.fabrics && !node.fabrics->empty()) return node.fabrics->front();
  for (const auto& fabric : fabrics_of(node)) {
    if (!name || std::ranges::any_of(fabric, [&](unsigned index) {
          const auto& nic = node.nics[index];
          return nic.name == *name || port_name(nic) == *name ||
                 name_of(nic.layer) == lowercase(*name);
        }))
      return fabric;
  }
  return {};
}

Fabric working_ports(const Node& node, Fabric fabric) {
  return ports_where(node, std::move(fabric), works);
}

void assign_rails(std::span<Node> nodes) {
  std::vector<std::vector<Fabric>> all;
  // For each place in the order of fabrics: the host with the most working ports there.
  std::vector<std::size_t> models;
  for (auto& node : nodes) {
    node.fabrics.reset();
    auto& own = all.emplace_back(fabrics_of(node));
    for (std::size_t i = 0; i < own.size(); ++i) {
      own[i] = working_ports(node, own[i]);
      if (i == models.size()) models.push_back(all.size() - 1);
      if (own[i].size() > all[models[i]][i].size()) models[i] = all.size() - 1;
    }
  }
  for (std::size_t host = 0; host < nodes.size(); ++host) {
    auto& nics = nodes[host].nics;
    std::vector<std::optional<unsigned>> rails(nics.size());
    for (std::size_t i = 0; i < all[host].size(); ++i)
      number_rails(nodes[host], all[host][i], nodes[models[i]], all[models[i]][i], rails);
    // Like hosts go on sharing a list that needs no change.
    if (std::ranges::equal(nics.all(), rails, {}, &Nic::rail)) continue;
    for (std::size_t i = 0; i < rails.size(); ++i) nics[i].rail = rails[i];
  }
}

std::vector<UnusedPort> unused_ports(const Node& node) {
  const auto rails = working_ports(node, find_fabric(node));
  std::vector<UnusedPort> unused;
  for (unsigned index = 0; index < node.nics.size(); ++index) {
    if (std::ranges::count(rails, index) > 0) continue;
    const auto& nic = node.nics[index];
    unused.push_back({index, why_unused(nic, rails.empty() ? nic : node.nics[rails.front()])});
  }
  return unused;
}

std::vector<std::optional<unsigned>> gpu_nics(const Node& node) {
  std::vector<PciLocation> locations;
  locations.reserve(node.gpus.size());
  for (const auto& gpu : node.gpus) locations.push_back(gpu.pci);
  const auto ports = find_fabric(node);
  auto nics = nearest_nics(locations, node.nics, ports);
  for (std::size_t i = 0; i < nics.size(); ++i) {
    const auto& direct = node.gpus[i].data_direct;
    for (const auto nic : ports) {
      if (direct && node.nics[nic].data_direct == direct->bus_id) nics[i] = nic;
    }
  }
  return nics;
}

}  // namespace gpupath

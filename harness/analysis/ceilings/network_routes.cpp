#include <algorithm>

#include "analysis/ceilings/routes.hpp"
#include "fabric/nics.hpp"
#include "fabric/settings.hpp"
#include "fabric/variables.hpp"
#include "model/hardware/distance.hpp"

namespace gpupath::analysis {
namespace {

/// The path that healthy hardware would give.
ObservedPath predict(const Cluster& cluster, const Case& subject, Link link) {
  const auto asked = subject.messages()->transport.path;
  const auto node_of = [&](std::size_t role) -> const Node& {
    return cluster.nodes[cluster.ranks[subject.participants[role].rank].node];
  };
  const bool rdma = asked != RequestedPath::tcp && !node_of(link.from).nics.empty() &&
                    !node_of(link.to).nics.empty();
  const auto carrier = rdma ? Path::rdma : Path::tcp;
  const auto side = [&](std::size_t role) {
    const auto gpu = subject.participants[role].gpu;
    if (!gpu || !is_gpu_memory(memory_at(*subject.messages(), link, role))) return carrier;
    const auto& node = node_of(role);
    return rdma && asked != RequestedPath::staged &&
                   fabric::gdr_obstacle(node, node.gpus[*gpu]).empty()
               ? Path::gdr
               : Path::staged;
  };
  return {side(link.from), side(link.to), carrier};
}

/// Those that the rank was given. Where UCX could choose, those that carried the most.
Words devices_of(const Cluster& cluster, const Observed& observed, std::size_t role, Path carrier) {
  const auto& subject = observed.subject;
  const auto& rank = cluster.ranks[subject.participants[role].rank];
  const auto& node = cluster.nodes[rank.node];
  const auto* const placement =
      role < observed.placements.size() ? &observed.placements[role] : nullptr;
  auto devices = placement != nullptr
                     ? fabric::devices_of(*placement)
                     : fabric::choose_devices(subject.messages()->transport, node, rank,
                                              subject.participants[role].ports)
                           .names;
  std::erase_if(devices, [&](const std::string& name) {
    return is_verbs_port(name) != (carrier == Path::rdma);
  });
  if (devices.size() == 1 || (placement == nullptr && carrier == Path::rdma)) {
    if (devices.empty() && rank.nic) devices.push_back(node.nics[*rank.nic].name + ":1");
    return devices;
  }
  if (placement == nullptr || !placement->cpu_use) return {};
  const auto moved = std::max(placement->cpu_use->sent, placement->cpu_use->received).count;
  Words busy;
  for (const auto& [name, counts] : placement->counters) {
    const auto carries = [&](const auto& count) {
      return counts_bytes(count.first) && count.second > moved / 20;
    };
    if (is_verbs_port(name) == (carrier == Path::rdma) && std::ranges::any_of(counts, carries))
      busy.push_back(name);
  }
  return busy.empty() && carrier == Path::rdma ? devices : busy;
}

struct Rail {
  Route route;
  const PciLocation* pci = nullptr;
  /// Whether GPU memory goes through the NIC's Data Direct function.
  bool direct = false;
};

Rail rail_of(const Node& node, const std::string& device, const LinkEnd& end,
             const PciLocation* gpu) {
  const auto name = device.substr(0, device.rfind(':'));
  const auto nic = std::ranges::find(node.nics, name, &Nic::name);
  const auto port = std::ranges::find(node.ports, name, &Interface::name);
  const bool rdma = end.carrier == Path::rdma;
  if (rdma ? nic == node.nics.end() : port == node.ports.end())
    return {{unknown_hop(HopKind::port, node.name, name)}};
  const auto* const function =
      gpu != nullptr && node.gpus[*end.gpu].data_direct && fabric::uses_data_direct(node)
          ? &*node.gpus[*end.gpu].data_direct
          : nullptr;
  if (rdma && function != nullptr && nic->data_direct.empty())
    return {
        {rdma_wire(node, *nic, end.way), unknown_hop(HopKind::possible_data_direct, node.name)}};
  const bool direct = rdma && function != nullptr && nic->data_direct == function->bus_id;
  const auto& pci = direct ? *function : rdma ? nic->pci : port->pci;
  // What leaves by the wire came down the NIC's PCIe link.
  auto route = device_route(node, name, pci, opposite(end.way), gpu);
  route.push_back(rdma ? rdma_wire(node, *nic, end.way) : tcp_wire(node, *port, end.way));
  constexpr double one_core = 10e9 / 8;
  if (!rdma && port->line_rate.value_or(Bandwidth{}).bytes_per_second > one_core)
    route.push_back(unknown_hop(HopKind::tcp_stack));
  return {route, &pci, direct};
}

/// Rails side by side carry the sum of their narrowest hops.
Route join_rails(const std::vector<Rail>& rails, const HopName& name, Way way) {
  Hop all{describe(name) + (way == Way::up ? " up" : " down"), name, Rates{}};
  for (const auto& rail : rails) {
    if (!std::ranges::all_of(rail.route, [](const Hop& hop) { return hop.rates.has_value(); }))
      return {{{}, name}};
    for (const auto part : {&Rates::low, &Rates::high, &Rates::capable, &Rates::normal}) {
      *all.rates.*part +=
          *std::ranges::min(rail.route, {}, [&](const Hop& hop) { return *hop.rates.*part; })
               .rates.*
          part;
    }
  }
  return {all, unknown_hop(HopKind::shared_by_rails)};
}

}  // namespace

std::vector<std::array<LinkEnd, 2>> link_ends(const Cluster& cluster, const Observed& observed) {
  const auto& subject = observed.subject;
  const auto links = links_of(subject);
  std::vector<std::array<LinkEnd, 2>> ends;
  ends.reserve(links.size());
  for (std::size_t i = 0; i < links.size(); ++i) {
    const auto predicted =
        observed.paths.empty() ? predict(cluster, subject, links[i]) : ObservedPath{};
    const auto& path = observed.paths.empty() ? predicted : observed.paths[i];
    const auto end = [&](std::size_t role, Path side, Way way) {
      const auto& who = subject.participants[role];
      const bool on_gpu = is_gpu_memory(memory_at(*subject.messages(), links[i], role));
      return LinkEnd{who.rank,
                     on_gpu ? who.gpu : std::nullopt,
                     side,
                     path.carrier,
                     devices_of(cluster, observed, role, path.carrier),
                     way};
    };
    ends.push_back(
        {end(links[i].from, path.sender, Way::up), end(links[i].to, path.receiver, Way::down)});
  }
  return ends;
}

Route route_of(const Cluster& cluster, const LinkEnd& end) {
  const auto& rank = cluster.ranks[end.rank];
  const auto& node = cluster.nodes[rank.node];
  if (end.carrier == Path::mnnvl && end.gpu) {
    if (const auto hop = nvlink_hop(node, *end.gpu, "switch", end.way)) return {*hop};
  }
  if (end.devices.empty() || (end.carrier != Path::rdma && end.carrier != Path::tcp))
    return {unknown_hop(HopKind::network_device, node.name)};
  const auto* const direct = end.gpu && end.path == Path::gdr ? &node.gpus[*end.gpu].pci : nullptr;
  std::vector<Rail> rails;
  rails.reserve(end.devices.size());
  for (const auto& device : end.devices) rails.push_back(rail_of(node, device, end, direct));
  auto route =
      rails.size() == 1
          ? rails.front().route
          : join_rails(rails, {HopKind::rails, node.name, join(end.devices, ", ")}, end.way);

  const auto* const nic = rails.front().pci;
  if (end.gpu) {
    const bool over_pcie = rails.front().direct || !has_nvlink_to_host(node, node.gpus[*end.gpu]);
    const bool peer_to_peer = direct != nullptr && nic != nullptr && over_pcie;
    const auto own = peer_to_peer ? gpu_route(node, *end.gpu, std::nullopt, end.way, nic)
                                  : host_route(node, *end.gpu, std::nullopt, end.way);
    route.insert(route.end(), own.begin(), own.end());
    if (direct == nullptr) route.push_back(unknown_hop(HopKind::staging));
    if (peer_to_peer && !share_a_switch(*direct, *nic))
      route.push_back(unknown_hop(HopKind::root_complex, node.name));
  }
  if (nic != nullptr && nic->numa && rank.numa && nic->numa != rank.numa)
    route.push_back(unknown_hop(HopKind::numa_link, node.name));
  return route;
}

}  // namespace gpupath::analysis

#include <algorithm>

#include "analysis/ceilings/routes.hpp"
#include "benchmarks/registry.hpp"
#include "model/hardware/distance.hpp"

namespace gpupath::analysis {
namespace {

class Inside {
 public:
  Inside(const Node& node, const Observed& observed)
      : node_(node), observed_(observed), subject_(observed.subject) {}

  [[nodiscard]] std::vector<Route> copies() const {
    std::vector<Route> routes;
    for (const auto& copy : benchmarks::copies_of(subject_)) {
      const bool to_gpu = copy.to.kind == MemoryKind::device;
      const auto host_memory = to_gpu ? copy.from.kind : copy.to.kind;
      if (host_memory == MemoryKind::device) {
        // A GPU's own memory has no modelled rate.
        if (copy.from.role != copy.to.role)
          routes.push_back(between({copy.from.role, copy.to.role}, copy.peer_access));
        continue;
      }
      auto& route = routes.emplace_back(to_host(copy.mover, to_gpu ? Way::down : Way::up));
      if (host_memory == MemoryKind::host) route.push_back(unknown_hop(HopKind::pageable_memory));
      if (host_memory == MemoryKind::managed_on_host)
        route.push_back(unknown_hop(HopKind::managed_memory));
      if (subject_.participants.size() > 1) route.push_back(unknown_hop(HopKind::host_memory));
      if (copy.by_kernel) route.push_back(unknown_hop(HopKind::kernel_packets));
    }
    return routes;
  }

  /// Only from GPU to GPU; shared memory is as fast as the caches that it happens to stay in.
  [[nodiscard]] std::vector<Route> messages() const {
    const auto& pair = *subject_.messages();
    if (pair.memory.sender != MemoryKind::device || pair.memory.receiver != MemoryKind::device)
      return {};
    const auto links = links_of(subject_);
    std::vector<Route> routes;
    for (std::size_t i = 0; i < links.size(); ++i) {
      const bool expected = pair.transport.path == RequestedPath::ipc ||
                            pair.transport.path == RequestedPath::automatic;
      if (gpu(links[i].from) == gpu(links[i].to)) return {};
      routes.push_back(between(links[i], observed_.paths.empty()
                                             ? expected
                                             : observed_.paths[i].overall() == Path::ipc));
    }
    return routes;
  }

  [[nodiscard]] Route between(Link link, bool direct) const {
    const auto& from = node_.gpus[gpu(link.from)];
    const auto& to = node_.gpus[gpu(link.to)];
    if (!direct) {
      auto route = to_host(link.from, Way::up);
      append(route, to_host(link.to, Way::down));
      route.push_back(unknown_hop(HopKind::staging));
      return route;
    }
    if (const auto hop = nvlink_hop(node_, gpu(link.from), to.pci.bus_id, Way::up)) return {*hop};
    const auto out = nvlink_hop(node_, gpu(link.from), "switch", Way::up);
    const auto in = nvlink_hop(node_, gpu(link.to), "switch", Way::down);
    if (out && in) return {*out, *in};
    if (!from.nvlinks || has_nvlink_to_host(node_, from))
      return {unknown_hop(HopKind::possible_nvlink)};
    auto route = pcie(link.from, Way::up, &to.pci);
    append(route, pcie(link.to, Way::down, &from.pci));
    if (!share_a_switch(from.pci, to.pci)) route.push_back(unknown_hop(HopKind::root_complex));
    return route;
  }

 private:
  [[nodiscard]] unsigned gpu(std::size_t role) const { return *subject_.participants[role].gpu; }

  [[nodiscard]] std::optional<GpuState> state_of(std::size_t role) const {
    // A light case need not wake the link, so only a large one's state counts.
    const bool loaded = role < observed_.placements.size() && subject_.size.count >= 1U << 20U;
    return loaded ? observed_.placements[role].gpu_state : std::nullopt;
  }

  [[nodiscard]] Route pcie(std::size_t role, Way way, const PciLocation* other) const {
    return gpu_route(node_, gpu(role), state_of(role), way, other);
  }

  [[nodiscard]] Route to_host(std::size_t role, Way way) const {
    const auto& device = node_.gpus[gpu(role)];
    auto route = host_route(node_, gpu(role), state_of(role), way);
    if (device.mig) route.push_back(unknown_hop(HopKind::mig_share));
    const auto& pages = role < observed_.placements.size()
                            ? observed_.placements[role].page_numa
                            : subject_.participants[role].memory_nodes;
    if (device.pci.numa && !pages.empty() && pages != std::vector{*device.pci.numa})
      route.push_back(unknown_hop(HopKind::numa_link));
    return route;
  }

  const Node& node_;
  const Observed& observed_;
  const Case& subject_;
};

}  // namespace

std::vector<Route> routes_inside(const Cluster& cluster, const Observed& observed) {
  const auto& subject = observed.subject;
  if (gpus_of(subject).size() != subject.participants.size()) return {};
  const Inside inside(cluster.nodes[cluster.ranks[subject.participants.front().rank].node],
                      observed);
  return match(
      subject.kind, [&](const MessageSettings& /*messages*/) { return inside.messages(); },
      [&](const LocalSettings& /*local*/) { return inside.copies(); },
      [](const CollectiveSettings& /*collective*/) { return std::vector<Route>{}; });
}

Route route_between_gpus(const Cluster& cluster, const Observed& observed, Link link, bool direct) {
  return Inside(cluster.nodes[cluster.ranks[observed.subject.participants.at(link.from).rank].node],
                observed)
      .between(link, direct);
}

}  // namespace gpupath::analysis

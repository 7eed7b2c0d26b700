#include <algorithm>

#include "analysis/routes.hpp"
#include "core/distance.hpp"

namespace gpupath::analysis {
namespace {

void append(Route& route, const Route& more) {
  route.insert(route.end(), more.begin(), more.end());
}

class Inside {
 public:
  Inside(const Node& node, const Observed& observed)
      : node_(node), observed_(observed), subject_(observed.subject) {}

  [[nodiscard]] std::vector<Route> copies() const {
    const auto direction = setting("direction");
    const auto memory = setting("host_memory");
    std::vector<Route> routes;
    for (std::size_t role = 0; role < subject_.participants.size(); ++role) {
      for (const auto way : {Way::down, Way::up}) {
        if (direction == (way == Way::down ? "d2h" : "h2d")) continue;
        auto& route = routes.emplace_back(to_host(role, way));
        if (memory == "pageable" || memory == "managed")
          route.push_back(unknown_hop("the driver's handling of " + memory + " memory"));
        if (subject_.participants.size() > 1) route.push_back(unknown_hop("host memory"));
        if (setting("engine") == "sm") route.push_back(unknown_hop("the kernel's small packets"));
      }
    }
    return routes;
  }

  [[nodiscard]] std::vector<Route> peer_copies() const {
    const bool both = setting("direction") == "both";
    const bool inward = subject_.local->pattern == PeerPattern::all_to_one;
    const bool direct = setting("peer_access") != "off";
    std::vector<Route> routes;
    for (std::size_t spoke = 1; spoke < subject_.participants.size(); ++spoke) {
      if (both || !inward) routes.push_back(between({0, spoke}, direct));
      if (both || inward) routes.push_back(between({spoke, 0}, direct));
    }
    return routes;
  }

  /// Only from GPU to GPU; shared memory is as fast as the caches that it happens to stay in.
  [[nodiscard]] std::vector<Route> messages() const {
    const auto& pair = *subject_.pair;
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

 private:
  [[nodiscard]] std::string setting(std::string_view name) const {
    return lookup(subject_.parameters, name).value_or("");
  }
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
    if (device.mig) route.push_back(unknown_hop("the MIG instance's share of the copy engines"));
    const auto& pages = role < observed_.placements.size()
                            ? observed_.placements[role].page_numa
                            : subject_.participants[role].memory_nodes;
    if (device.pci.numa && !pages.empty() && pages != std::vector{*device.pci.numa})
      route.push_back(unknown_hop("the link between NUMA nodes"));
    return route;
  }

  [[nodiscard]] Route between(Link link, bool direct) const {
    const auto& from = node_.gpus[gpu(link.from)];
    const auto& to = node_.gpus[gpu(link.to)];
    if (!direct) {
      auto route = to_host(link.from, Way::up);
      append(route, to_host(link.to, Way::down));
      route.push_back(unknown_hop("staging through host memory"));
      return route;
    }
    if (const auto hop = nvlink_hop(node_, gpu(link.from), to.pci.bus_id, Way::up)) return {*hop};
    const auto out = nvlink_hop(node_, gpu(link.from), "switch", Way::up);
    const auto in = nvlink_hop(node_, gpu(link.to), "switch", Way::down);
    if (out && in) return {*out, *in};
    if (!from.nvlinks || has_nvlink_to_host(node_, from))
      return {unknown_hop("NVLink, if these GPUs have it")};
    auto route = pcie(link.from, Way::up, &to.pci);
    append(route, pcie(link.to, Way::down, &from.pci));
    if (distance_between(from.pci, to.pci) >= Distance::phb)
      route.push_back(unknown_hop("peer traffic through the root complex"));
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
  if (subject.pair) return inside.messages();
  return subject.local->layout == Layout::gpu_set ? inside.copies() : inside.peer_copies();
}

}  // namespace gpupath::analysis

// A collective is limited on each host by its GPUs' links to each other, and by its NICs together.

#include "analysis/ceilings/ceiling.hpp"
#include "analysis/ceilings/cut.hpp"
#include "benchmarks/registry.hpp"
#include "fabric/nccl/settings.hpp"
#include "fabric/nics.hpp"
#include "fabric/settings.hpp"
#include "fabric/variables.hpp"

namespace gpupath::analysis {
namespace {

using Roles = std::vector<std::size_t>;

/// Bus bandwidth over the rate of a limit: for a ring, and for the best algorithm.
struct Gain {
  double ring = 1;
  double best = 1;
};

/// Of `ranks` in all, `own` are on the host.
Gain gain_inside(Call call, double ranks, double own, bool nvls) {
  if (call == Call::broadcast || call == Call::reduce) return {};
  if (call == Call::alltoall) return {(ranks - 1) / (own - 1), (ranks - 1) / (own - 1)};
  // With the network taking its part, a GPU sends only the shares of its neighbours. With NVLS it
  // sends its buffer once, and one share of the result.
  const double part = (ranks - 1) / ranks;
  return {1, std::max(part * own / (own - 1),
                      nvls && call == Call::allreduce ? 2 * part * own / (own + 1) : 0)};
}

Gain gain_between(Call call, double ranks, double own, double hosts, bool in_network) {
  const double part = (ranks - 1) / ranks;
  switch (call) {
    case Call::allreduce:
      return {1, in_network ? 2 * part : std::max(1.0, part * hosts / (hosts - 1))};
    case Call::allgather:
    case Call::reduce_scatter: return {1, (ranks - 1) / (ranks - own)};
    case Call::alltoall:
      return {(ranks - 1) / (own * (ranks - own)), (ranks - 1) / (own * (ranks - own))};
    default: return {};
  }
}

class CollectiveCeiling {
 public:
  CollectiveCeiling(const Cluster& cluster, const Observed& observed)
      : cluster_(cluster),
        observed_(observed),
        subject_(observed.subject),
        call_(benchmarks::collective_of(subject_).call) {
    for (std::size_t role = 0; role < subject_.participants.size(); ++role)
      hosts_[rank_of(role).node].push_back(role);
    if (uses_nccl(subject_))
      algorithms_ =
          fabric::allowed_algorithms(observed.placements.empty() ? subject_.transport()->options.env
                                                                 : observed.placements.front().env);
    if (!observed.paths.empty()) path_ = &observed.paths.front();
  }

  std::optional<Ceiling> find() {
    const double ranks = subject_.collective()->ranks;
    for (const auto& [host, roles] : hosts_) {
      const auto& node = cluster_.nodes[host];
      const auto own = static_cast<double>(roles.size());
      if (path_ != nullptr && (path_->carrier == Path::mnnvl || path_->inside == Path::mnnvl)) {
        add_nvlink_domain(subject_.participants[roles.front()], ranks, own);
        continue;
      }
      if (roles.size() > 1) add_inside(node, roles, ranks);
      if (hosts_.size() > 1)
        add(network_routes(node, roles),
            gain_between(call_, ranks, own, static_cast<double>(hosts_.size()),
                         may_reduce_in_network(node)));
    }
    if (!ceiling_) return std::nullopt;
    ceiling_->unknown_hop =
        uses_nccl(subject_) || unknown_ ? unknown_ : HopName{HopKind::algorithm};
    // Healthy machines fall further short with a few GPUs, and with all-to-all's many small flows.
    if (ranks < 4 || call_ == Call::alltoall) ceiling_->rates.normal *= 0.8;
    return ceiling_;
  }

 private:
  [[nodiscard]] const Rank& rank_of(std::size_t role) const {
    return cluster_.ranks[subject_.participants[role].rank];
  }

  /// The routes run side by side.
  void add(const std::vector<Route>& routes, Gain gain) {
    std::vector<KnownHops> flows(routes.size());
    for (std::size_t i = 0; i < routes.size(); ++i) {
      for (const auto& hop : routes[i]) {
        if (hop.rates) flows[i].push_back(&hop);
        if (!hop.rates && !unknown_) unknown_ = hop.name;
      }
    }
    if (flows.empty() || std::ranges::any_of(flows, &KnownHops::empty)) return;
    const double best = algorithms_.any ? gain.best : gain.ring;
    const auto [through, narrowest] = cut_through(flows);
    const Rates rates{through.low * gain.ring, through.high * best, through.capable * best,
                      through.normal * gain.ring};
    if (!ceiling_) ceiling_ = {rates, {}};
    if (rates.high <= ceiling_->rates.high) ceiling_->hop = narrowest->name;
    for (const auto part : {&Rates::low, &Rates::high, &Rates::capable, &Rates::normal})
      ceiling_->rates.*part = std::min(ceiling_->rates.*part, rates.*part);
  }

  /// Multi-node NVLink makes one domain of a rack. Across racks, NCCL uses any NICs of each, and
  /// does not log which hosts are in which.
  void add_nvlink_domain(const Participant& who, double ranks, double own) {
    auto gain = gain_inside(call_, ranks, ranks, algorithms_.nvls);
    if (path_->overall() != Path::mnnvl) {
      unknown_ = {HopKind::between_domains};
      gain.best = std::max(gain.best, gain_inside(call_, ranks, std::max(own, 2.0), false).best);
    }
    add({route_of(cluster_, {who.rank, who.gpu, Path::mnnvl, Path::mnnvl, {}, Way::up})}, gain);
  }

  [[nodiscard]] bool has_peer_access() const {
    if (path_ != nullptr)
      return (is_between_hosts(subject_) && uses_nccl(subject_) ? path_->inside
                                                                : path_->overall()) != Path::staged;
    const auto asked = subject_.transport()->path;
    return asked != RequestedPath::shm && asked != RequestedPath::staged &&
           !subject_.collective()->reduces_on_cpu;
  }

  void add_inside(const Node& node, const Roles& roles, double ranks) {
    if (!subject_.participants[roles.front()].gpu) {
      if (!unknown_) unknown_ = {HopKind::host_memory};
      return;
    }
    for (std::size_t i = 0; i < roles.size(); ++i) {
      const auto& gpu = node.gpus.at(subject_.participants[roles[i]].gpu.value());
      const auto links =
          has_peer_access() ? gpu.nvlinks.value_or(std::vector<NvLinks>{}) : std::vector<NvLinks>{};
      // Without a switch, rings take every NVLink, in an order that NCCL works out.
      if (std::ranges::any_of(
              links,
              [](const NvLinks& each) { return each.peer != "switch" && each.peer != "host"; }) &&
          roles.size() > 2) {
        if (!unknown_) unknown_ = {HopKind::algorithm};
        continue;
      }
      const bool before_hopper = std::ranges::any_of(
          in_order("V100", "A100", "A800"), [&](auto model) { return contains(gpu.name, model); });
      const bool nvls = algorithms_.nvls && uses_nccl(subject_) && !before_hopper &&
                        std::ranges::count(links, "switch", &NvLinks::peer) > 0;
      add({route_between_gpus(cluster_, observed_, {roles[i], roles[(i + 1) % roles.size()]},
                              has_peer_access())},
          gain_inside(call_, ranks, static_cast<double>(roles.size()), nvls));
    }
  }

  [[nodiscard]] Path carrier_on(const Node& node) const {
    if (path_ != nullptr) return path_->carrier;
    return subject_.transport()->path == RequestedPath::tcp || node.nics.empty() ? Path::tcp
                                                                                 : Path::rdma;
  }

  /// MPI may have SHARP under it, and a paste does not show NCCL's settings.
  [[nodiscard]] bool may_reduce_in_network(const Node& node) const {
    const bool allowed =
        path_ != nullptr && uses_nccl(subject_)
            ? path_->in_network
            : algorithms_.in_network || !uses_nccl(subject_) || is_imported(subject_);
    return allowed && carrier_on(node) == Path::rdma &&
           std::ranges::any_of(node.nics,
                               [](const Nic& nic) { return nic.layer != LinkLayer::ethernet; });
  }

  [[nodiscard]] Words devices_of(const Node& node, std::size_t role, bool as_observed) const {
    // A paste does not show which NIC is next to which GPU.
    if (is_partial(node) && rank_of(role).nic) return {port_name(node.nics[*rank_of(role).nic])};
    const bool rdma = carrier_on(node) == Path::rdma;
    auto devices = !as_observed
                       ? fabric::choose_devices(*subject_.transport(), node, rank_of(role)).names
                   : uses_nccl(subject_) ? observed_.placements[role].devices
                                         : fabric::devices_of(observed_.placements[role]);
    std::erase_if(devices, [&](const std::string& name) { return is_verbs_port(name) != rdma; });
    if (devices.empty() && !as_observed && rdma && rank_of(role).nic)
      devices = {port_name(node.nics[*rank_of(role).nic])};
    if (rdma || !as_observed || uses_nccl(subject_) || devices.size() == 1) return devices;
    // UCX chose among the interfaces.
    devices.clear();
    for (const auto& [name, counts] : observed_.placements[role].counters) {
      const auto carries = [&](const auto& count) {
        return counts_bytes(count.first) && count.second > subject_.size.count / 2;
      };
      if (name != "lo" && !is_verbs_port(name) && std::ranges::any_of(counts, carries))
        devices.push_back(name);
    }
    return devices;
  }

  /// One for each NIC of each rank.
  [[nodiscard]] std::vector<Route> network_routes(const Node& node, const Roles& roles) const {
    const auto carrier = carrier_on(node);
    const bool as_observed = roles.back() < observed_.placements.size() && !is_imported(subject_);
    std::vector<Route> routes;
    for (const auto role : roles) {
      const auto& who = subject_.participants[role];
      const bool able = who.gpu && carrier == Path::rdma &&
                        subject_.transport()->path != RequestedPath::staged &&
                        !subject_.collective()->reduces_on_cpu &&
                        fabric::gdr_obstacle(node, node.gpus[*who.gpu]).empty();
      const auto side = path_ != nullptr ? path_->overall() : able ? Path::gdr : Path::staged;
      for (const auto& device : devices_of(node, role, as_observed))
        routes.push_back(route_of(cluster_, {who.rank, who.gpu, side, carrier, {device}, Way::up}));
    }

    return routes.empty() ? std::vector<Route>{{unknown_hop(HopKind::network_device, node.name)}}
                          : routes;
  }

  const Cluster& cluster_;
  const Observed& observed_;
  const Case& subject_;
  Call call_;
  const ObservedPath* path_ = nullptr;
  fabric::NcclAlgorithms algorithms_;
  std::map<std::size_t, Roles> hosts_;
  std::optional<Ceiling> ceiling_;
  std::optional<HopName> unknown_;
};

}  // namespace

std::optional<Ceiling> collective_ceiling(const Cluster& cluster, const Observed& observed) {
  const auto& subject = observed.subject;
  if (subject.participants.size() != subject.collective()->ranks) return std::nullopt;
  // Their ranks are not loaded alike.
  if (const auto& collective = benchmarks::collective_of(subject);
      collective.has(Collective::Part::shares_on_root) ||
      collective.has(Collective::Part::weighted_shares) || collective.call == Call::sendrecv)
    return std::nullopt;
  return CollectiveCeiling(cluster, observed).find();
}

bool is_large_collective(const Case& subject, double rate) {
  const auto& collective = *subject.collective();
  return static_cast<double>(subject.size.count) * collective.bus_factor / rate >=
         std::max(1e-3, 250e-6 * collective.ranks);
}

}  // namespace gpupath::analysis

#include "topology/placement.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "model/hardware/distance.hpp"
#include "model/hardware/fabrics.hpp"
#include "topology/snapshot.hpp"

namespace gpupath::topology {
namespace {

using Domains = std::vector<const NumaDomain*>;

std::vector<unsigned> usable_gpus(const Node& node) {
  std::vector<unsigned> usable;
  for (unsigned index = 0; index < node.gpus.size(); ++index) {
    if (node.gpus[index].unusable.empty()) usable.push_back(index);
  }
  return usable;
}

Domains domains_with_cores(const Node& node) {
  Domains domains;
  for (const auto& domain : node.numa) {
    if (!domain.cores.empty()) domains.push_back(&domain);
  }
  return domains;
}

PciLocation location_of(const NumaDomain& domain) {
  PciLocation location;
  location.numa = domain.os_index;
  location.package = domain.package;
  return location;
}

/// The domain for each of `targets`: the nearest that still has a free CPU. Polling ranks that
/// share a CPU measure the scheduler, which is worse than being far from the GPU.
Domains choose_domains(const Domains& domains, const std::vector<PciLocation>& targets) {
  std::map<const NumaDomain*, std::size_t> load;
  Domains chosen(targets.size());
  const auto rounds_full = [&](const NumaDomain* domain) {
    return load[domain] / threads_of(*domain).size();
  };
  // Ranks that can have their own domain go first, so that an overflow never displaces them.
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const auto own = std::ranges::find(domains, targets[i].numa, &NumaDomain::os_index);
    if (own != domains.end() && rounds_full(*own) == 0) ++load[chosen[i] = *own];
  }
  for (std::size_t i = 0; i < targets.size(); ++i) {
    if (chosen[i] != nullptr) continue;
    chosen[i] = *std::ranges::min_element(domains, {}, [&](const NumaDomain* domain) {
      return std::tuple(rounds_full(domain), targets[i].numa != domain->os_index,
                        targets[i].package != domain->package, load[domain]);
    });
    ++load[chosen[i]];
  }
  return chosen;
}

void divide_cores(const NumaDomain& domain, const std::vector<Rank*>& residents) {
  auto units = domain.cores;
  if (units.size() < residents.size()) {
    units.clear();
    for (const auto thread : threads_of(domain)) units.push_back({thread});
  }
  const auto each = std::max<std::size_t>(1, units.size() / residents.size());
  for (std::size_t i = 0; i < residents.size(); ++i) {
    auto& rank = *residents[i];
    for (std::size_t unit = i * each; unit < (i + 1) * each; ++unit) {
      const auto& cpus = units[unit % units.size()];
      rank.cpus.insert(rank.cpus.end(), cpus.begin(), cpus.end());
    }
    std::ranges::sort(rank.cpus);
    rank.shares_cpus = i >= units.size() || i + units.size() < residents.size();
  }
}

/// The target's node where the cgroup allows its memory, else the node of the rank's cores.
std::optional<unsigned> memory_node(const Node& node, const PciLocation& target,
                                    const NumaDomain& home) {
  const auto own = std::ranges::find(node.numa, target.numa, &NumaDomain::os_index);
  if (own != node.numa.end() && own->memory_allowed) return own->os_index;
  if (home.memory_allowed) return home.os_index;
  return std::nullopt;
}

}  // namespace

std::size_t natural_rank_count(const Node& node) {
  const auto gpus = usable_gpus(node).size();
  return std::max<std::size_t>(2, gpus > 0 ? gpus : domains_with_cores(node).size());
}

std::vector<Rank> place_ranks(const Node& node, std::size_t count) {
  const auto gpus = usable_gpus(node);
  const auto domains = domains_with_cores(node);
  if (domains.empty()) throw InputError(fmt::format("{} has no CPU to run on", quote(node.name)));

  std::vector<Rank> ranks(count);
  std::vector<PciLocation> targets;
  for (std::size_t i = 0; i < count; ++i) {
    if (!gpus.empty()) ranks[i].gpu = gpus[i % gpus.size()];
    targets.push_back(gpus.empty() ? location_of(*domains[i % domains.size()])
                                   : node.gpus[*ranks[i].gpu].pci);
  }
  const auto homes = choose_domains(domains, targets);
  const auto nics =
      gpus.empty() ? nearest_nics(targets, node.nics, find_fabric(node)) : gpu_nics(node);
  std::map<const NumaDomain*, std::vector<Rank*>> residents;
  for (std::size_t i = 0; i < count; ++i) {
    ranks[i].numa = memory_node(node, targets[i], *homes[i]);
    ranks[i].nic = nics[gpus.empty() ? i : *ranks[i].gpu];
    residents[homes[i]].push_back(&ranks[i]);
  }
  for (const auto& [domain, its_ranks] : residents) divide_cores(*domain, its_ranks);
  return ranks;
}

Cluster place_cluster(std::vector<Node> nodes) {
  Cluster cluster{std::move(nodes), {}};
  assign_rails(cluster.nodes);
  for (std::size_t index = 0; index < cluster.nodes.size(); ++index) {
    const auto& node = cluster.nodes[index];
    for (auto& rank : place_ranks(node, natural_rank_count(node))) {
      rank.node = index;
      cluster.ranks.push_back(std::move(rank));
    }
  }
  return cluster;
}

Cluster assemble_cluster(const std::vector<RankReport>& reports) {
  Cluster cluster;
  std::map<std::string, std::size_t> node_of;
  for (const auto& report : reports) {
    if (!report.node) continue;
    if (!node_of.emplace(report.hostname, cluster.nodes.size()).second) {
      throw EnvironmentError(
          fmt::format("two hosts are both named {}; rename one", quote(report.hostname)));
    }
    cluster.nodes.push_back(*report.node);
  }
  const auto find_gpu = [](Node& node, const Gpu& gpu) {
    return std::ranges::find(node.gpus, gpu.pci.bus_id,
                             [](const Gpu& each) { return each.pci.bus_id; });
  };
  for (const auto& report : reports) {
    if (!report.gpu) continue;
    auto& node = cluster.nodes[node_of.at(report.hostname)];
    const auto known = find_gpu(node, *report.gpu);
    (known != node.gpus.end() ? *known : node.gpus.own().emplace_back()) = *report.gpu;
    sort_by_bus_id(node.gpus.own());
  }
  for (const auto& report : reports) {
    auto& rank = cluster.ranks.emplace_back(report.rank);
    rank.node = node_of.at(report.hostname);
    auto& node = cluster.nodes[rank.node];
    if (report.gpu)
      rank.gpu = static_cast<unsigned>(find_gpu(node, *report.gpu) - node.gpus.begin());
  }
  return cluster;
}

}  // namespace gpupath::topology

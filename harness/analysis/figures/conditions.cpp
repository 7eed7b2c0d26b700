#include "analysis/figures/conditions.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/policy.hpp"
#include "model/plan.hpp"

namespace gpupath::analysis {
namespace {

Disturbance::Kind longest_wait(const CpuWaits& waits) {
  using enum Disturbance::Kind;
  if (waits.steal > std::max(waits.run_queue, waits.throttled)) return steal;
  return 2 * waits.throttled > waits.run_queue ? throttled : run_queue;
}

double count_of(const Counts& counts, Counter kind) {
  return static_cast<double>(counts.find(kind).value_or(0));
}

/// The part of the bytes on its busiest port, in the way of its data, that were not the case's.
double other_traffic(std::span<const Placement> all, std::size_t role) {
  const auto& placement = all[role];
  if (!placement.cpu_use) return 0;
  double most = 0;
  for (const auto& [kind, moved] :
       {std::pair{Counter::tx_bytes, &CpuUse::sent}, {Counter::rx_bytes, &CpuUse::received}}) {
    // The way of the acknowledgements is not what the figure measures.
    const auto& use = *placement.cpu_use;
    if (4 * (use.*moved).count <= (use.sent + use.received).count) continue;
    // A host's ranks are neighbours in the list, and may share the port.
    const auto is_here = [&](const Placement& each) { return each.hostname == placement.hostname; };
    auto each = all.begin() + static_cast<std::ptrdiff_t>(role);
    while (each != all.begin() && is_here(each[-1])) --each;
    double own = 0;
    for (; each != all.end() && is_here(*each); ++each)
      own += static_cast<double>((each->cpu_use.value_or(CpuUse{}).*moved).count);
    for (const auto& [device, counts] : placement.counters) {
      // What a bad link has to send again is the case's own traffic.
      if (device == "lo" ||
          count_of(counts, Counter::retransmits) + count_of(counts, Counter::sequence_errors) > 0)
        continue;
      if (const double carried = count_of(counts, kind); carried > 0)
        most = std::max(most, 1 - policy::wire_overhead * own / carried);
    }
  }
  return most;
}

}  // namespace

Disturbance disturbance_at(const Cluster& cluster, const Case& subject,
                           std::span<const Placement> placements, std::size_t role) {
  const auto rank = subject.participants.at(role).rank;
  if (role >= placements.size() || rank >= cluster.ranks.size()) return {};
  const auto& placement = placements[role];
  const auto host = static_cast<std::uint32_t>(cluster.ranks[rank].node);
  if (placement.gpu_state && placement.gpu_state->other_processes > 0U)
    return {1, host, Disturbance::Kind::gpu_in_use};
  // The GPU's own clock times it.
  if (is_gpu_work(subject)) return {};
  const Disturbance traffic{
      static_cast<float>(is_between_hosts(subject) ? other_traffic(placements, role) : 0), host,
      Disturbance::Kind::traffic};
  const auto& waits = placement.cpu_waits;
  if (!waits || waits->share() < traffic.share || (subject.local() && subject.local()->load))
    return traffic;
  return {static_cast<float>(waits->share()), host, longest_wait(*waits)};
}

Disturbance disturbance_of(const Cluster& cluster, std::span<const Measurement> repeats) {
  std::vector<Disturbance> all;
  for (const auto& each : repeats) {
    if (!each.timing) continue;
    auto& worst = all.emplace_back();
    for (std::size_t role = 0; role < each.placements.size(); ++role)
      worst = std::ranges::max(worst, disturbance_at(cluster, each.subject, each.placements, role),
                               {}, &Disturbance::share);
  }
  std::ranges::sort(all, {}, &Disturbance::share);
  return all.empty() ? Disturbance{} : all[all.size() / 2];
}

double hypervisor_reach(const Cluster& cluster, const Case& subject) {
  const bool is_between_cpus =
      !subject.local() && !is_between_hosts(subject) && gpus_of(subject).empty();
  return is_between_cpus && is_in_cluster(cluster, subject) &&
                 cluster.nodes[cluster.ranks[subject.participants.front().rank].node]
                     .virtual_machine
             ? policy::hypervisor_reach
             : 1;
}

std::vector<SharedCpus> shared_cpus(const Case& subject, std::span<const Placement> placements) {
  const auto& ends = subject.participants;
  if (ends.size() == 2 && ends[0].host != ends[1].host) return {};
  std::map<std::string, std::pair<std::size_t, std::set<unsigned>>> hosts;
  for (std::size_t role = 0; role < placements.size(); ++role) {
    if (placements[role].cpus.empty()) continue;
    auto& [ranks, cpus] = hosts[ends.at(role).host];
    ++ranks;
    cpus.insert(placements[role].cpus.begin(), placements[role].cpus.end());
  }
  std::vector<SharedCpus> shared;
  for (const auto& [host, use] : hosts) {
    if (use.first > use.second.size()) shared.push_back({host, use.first, use.second.size()});
  }
  return shared;
}

}  // namespace gpupath::analysis

#include "analysis/warnings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

namespace gpupath::analysis {
namespace {

using Found = std::set<std::string>;

void find_shared_cpus(const Measurement& measurement, Found& found) {
  std::map<std::string, std::pair<std::size_t, std::set<unsigned>>> hosts;
  for (const auto& placement : measurement.placements) {
    if (placement.cpus.empty()) continue;
    auto& [ranks, cpus] = hosts[placement.hostname];
    ++ranks;
    cpus.insert(placement.cpus.begin(), placement.cpus.end());
  }
  for (const auto& [host, use] : hosts) {
    if (use.first > use.second.size()) {
      found.insert(fmt::format(
          "ranks on {} shared CPUs, which lowers their figures; allow a core for each", host));
    }
  }
}

void find_misplaced_ranks(const Cluster& cluster, const Measurement& measurement, Found& found) {
  const auto& participants = measurement.subject.participants;
  for (std::size_t role = 0; role < std::min(participants.size(), measurement.placements.size());
       ++role) {
    const auto& who = participants[role];
    if (who.rank >= cluster.ranks.size()) continue;
    const auto& rank = cluster.ranks[who.rank];
    const auto& placement = measurement.placements[role];
    // A case that names its nodes is skipped if it does not get them.
    const auto& local = measurement.subject.local;
    if (local && local->numa.kind != NumaSide::Kind::local) continue;
    const auto wanted = who.memory_nodes.empty() ? rank.numa : who.memory_nodes.front();
    if (wanted && !placement.page_numa.empty() && placement.page_numa != std::vector{*wanted}) {
      found.insert(fmt::format("{} had buffers on NUMA node {}, not {}", describe(who),
                               format_ranges(placement.page_numa), *wanted));
    }
  }
}

void find_shared_gpu(const Case& subject, Found& found) {
  const auto& ends = subject.participants;
  if (subject.pair && ends.size() == 2 && ends[0].gpu && ends[0].gpu == ends[1].gpu &&
      ends[0].host == ends[1].host) {
    found.insert(fmt::format(
        "both ranks used {}, so device-to-device figures are for one GPU, not a link between two",
        describe(ends[0])));
  }
}

}  // namespace

Words warnings_about(const Run& run) {
  Words warnings = run.damage;
  if (run.measurements.size() < run.info.planned) {
    warnings.push_back(fmt::format("this run is incomplete: it holds {} of {} measurements",
                                   run.measurements.size(), run.info.planned));
  }
  Found found;
  for (const auto& measurement : run.measurements) {
    if (measurement.status != Status::ok) continue;
    find_shared_cpus(measurement, found);
    find_misplaced_ranks(run.info.cluster, measurement, found);
    find_shared_gpu(measurement.subject, found);
  }
  warnings.insert(warnings.end(), found.begin(), found.end());
  return warnings;
}

}  // namespace gpupath::analysis

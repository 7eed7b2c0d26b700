#include "analysis/figures/warnings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "analysis/figures/conditions.hpp"
#include "fabric/observation.hpp"

namespace gpupath::analysis {
namespace {

using Found = std::set<std::string>;

void find_shared_cpus(const Measurement& measurement, Found& found) {
  for (const auto& each : shared_cpus(measurement.subject, measurement.placements))
    found.insert(fmt::format(
        "ranks on {} shared CPUs, which lowers their figures; allow a core for each", each.host));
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
    const auto& local = measurement.subject.local();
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
  if (subject.messages() && ends.size() == 2 && ends[0].gpu && ends[0].gpu == ends[1].gpu &&
      ends[0].host == ends[1].host) {
    found.insert(fmt::format(
        "both ranks used {}, so device-to-device figures are for one GPU, not a link between two; "
        "without MPS the ranks take turns on it, which can dominate a latency",
        describe(ends[0])));
  }
}

void find_unused_variables(const RunInfo& info, const Measurement& measurement, Found& found) {
  for (const auto& placement : measurement.placements) {
    for (const auto& text : placement.unused_variables) {
      // gpupath's own are for every version and device, so some go unused.
      const auto name = text.substr(0, text.find(' '));
      const auto& transport = *measurement.subject.transport();
      const auto sets_it = [&](const Transport::Override& each) {
        return each.options.env.contains(name);
      };
      if (!info.environment.contains(name) && !transport.options.env.contains(name) &&
          std::ranges::none_of(transport.overrides, sets_it))
        continue;
      found.insert(fmt::format(
          "UCX did not use {}: it does not know it, or has no device that reads it", text));
    }
  }
}

void find_doubtful_paths(std::span<const Measurement> repeats, Found& found) {
  const auto& first = repeats.front();
  for (const auto& measurement : repeats) {
    for (std::size_t link = 0; link < measurement.paths.size(); ++link) {
      const auto& path = measurement.paths[link];
      if (path.overall() == Path::unknown) {
        found.insert(fmt::format("the path over {} is not confirmed; the evidence is: {}",
                                 first.subject.transport()->name,
                                 fabric::evidence_in_general(path)));
      } else if (link < first.paths.size() && path.overall() != first.paths[link].overall()) {
        found.insert(
            fmt::format("launches took different paths for {}", describe_series(first.subject)));
      }
    }
  }
}

}  // namespace

void Warnings::add(std::span<const Measurement> repeats) {
  if (!is_retest(repeats.front().subject)) stored_ += repeats.size();
  for (const auto& measurement : repeats) {
    if (measurement.subject.transport()) find_unused_variables(info_, measurement, found_);
    if (measurement.status != Status::ok) continue;
    find_shared_cpus(measurement, found_);
    find_misplaced_ranks(info_.cluster, measurement, found_);
    find_shared_gpu(measurement.subject, found_);
  }
  if (repeats.front().subject.transport() && !is_imported(repeats.front().subject))
    find_doubtful_paths(repeats, found_);
}

Words Warnings::all() const {
  auto warnings = info_.preflight;
  if (!complete() && info_.purpose != Purpose::health) {
    warnings.push_back(fmt::format(
        "this run is incomplete: it holds {} of {} measurements; --resume goes on with it", stored_,
        info_.planned));
  }
  constexpr std::size_t most = 50;
  std::copy_n(found_.begin(), std::min(found_.size(), most), std::back_inserter(warnings));
  if (found_.size() > most)
    warnings.push_back(fmt::format("and {} more like those", found_.size() - most));
  return warnings;
}

}  // namespace gpupath::analysis

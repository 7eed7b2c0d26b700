#include "config/planner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <unordered_set>

#include "config/seating.hpp"

namespace gpupath::config {
namespace {

constexpr std::size_t most_cases = 1'000'000;

/// The kernel grants more host memory than it has, and then kills the rank.
std::string memory_obstacle(const Cluster& cluster, const Case& subject, Bytes footprint) {
  std::map<std::size_t, Bytes> needed;
  for (std::size_t role = 0; role < subject.participants.size(); ++role) {
    if (subject.pair && subject.pair->memory_of(role) == MemoryKind::device) continue;
    auto& total = needed[cluster.ranks[subject.participants[role].rank].node];
    total = total + footprint;
  }
  for (const auto& [index, total] : needed) {
    const auto& node = cluster.nodes[index];
    Bytes fitted;
    for (const auto& domain : node.numa) fitted = fitted + domain.memory;
    if (fitted.count > 0 && total > fitted) {
      return fmt::format("needs {} of host memory, and {} has {}", format_capacity(total),
                         node.name, format_capacity(fitted));
    }
  }
  return {};
}

Seconds time_limit(const Case& subject, const Demand& demand, Seconds timeout) {
  // Warm-up, the last sample and verification each move whole operations, perhaps at the pace of
  // a 100 Mbit/s link.
  constexpr Bandwidth slowest{10e6};
  constexpr unsigned operations = 8;
  const Seconds transfers{static_cast<double>((demand.operation * operations).count) /
                          slowest.bytes_per_second};
  return timeout + 2 * subject.sampling.max_time + transfers;
}

}  // namespace

Plan make_plan(const Config& config, Cluster cluster) {
  Plan plan;
  plan.cluster = std::move(cluster);
  plan.repeats = config.repeats;
  plan.timeout = config.timeout;
  std::unordered_set<std::string> planned;
  std::size_t expanded = 0;
  for (const auto& test : config.tests) {
    const auto& benchmark = test.benchmark;
    const auto seatings =
        (benchmark.layout == Layout::pair ? seat_pairs : seat_gpu_sets)(plan.cluster, test);
    expanded += test.parameters.size() * seatings.size() * test.sizes.size();
    if (expanded > most_cases) {
      throw InputError(fmt::format("this config makes more than {} cases; split it", most_cases));
    }
    for (const auto& parameters : test.parameters) {
      for (const auto& seating : seatings) {
        for (const auto size : test.sizes) {
          Case subject{benchmark.name, benchmark.metric,     size,         parameters,
                       seating.pair,   seating.participants, test.sampling};
          if (!planned.insert(case_id(subject)).second) continue;
          const auto demand = benchmark.demand(subject);
          const auto footprint = demand.memory;
          subject.time_limit = time_limit(subject, demand, config.timeout);
          auto obstacle = seating.obstacle;
          if (obstacle.empty()) obstacle = memory_obstacle(plan.cluster, subject, footprint);
          if (obstacle.empty()) {
            plan.footprint = std::max(plan.footprint, footprint);
            plan.cases.push_back(std::move(subject));
          } else {
            plan.skipped.push_back({std::move(subject), std::move(obstacle)});
          }
        }
      }
    }
  }
  return plan;
}

}  // namespace gpupath::config

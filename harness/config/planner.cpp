#include "config/planner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "config/fitting.hpp"
#include "config/seating.hpp"

namespace gpupath::config {
namespace {

constexpr std::size_t most_cases = 1'000'000;

Seconds time_limit(const Case& subject, const std::vector<Demand>& demands, Seconds timeout) {
  // Warm-up, the last sample and verification each move whole operations, perhaps at the pace of
  // a 100 Mbit/s link.
  constexpr Bandwidth slowest{10e6};
  constexpr unsigned operations = 8;
  const auto largest = std::ranges::max(demands, {}, &Demand::operation).operation;
  const Seconds transfers{static_cast<double>((largest * operations).count) /
                          slowest.bytes_per_second};
  return timeout + 2 * subject.sampling.max_time + transfers;
}

class Planner {
 public:
  explicit Planner(Plan& plan) : plan_(plan) {}

  void add(const Test& test) {
    const auto& benchmark = test.benchmark;
    const auto seatings =
        (benchmark.layout == Layout::pair ? seat_pairs : seat_local)(plan_.cluster, test);
    for (const auto& parameters : test.parameters) {
      const auto variant = benchmark.variant(parameters);
      const auto& sizes = test.sizes.empty() ? variant.default_sizes : test.sizes;
      expanded_ += seatings.size() * sizes.size();
      if (expanded_ > most_cases) {
        throw InputError(fmt::format("this config makes more than {} cases; split it", most_cases));
      }
      for (const auto& seating : seatings) {
        for (const auto size : sizes) {
          add(benchmark,
              {benchmark.name, variant.metric, size, parameters, seating.pair, seating.local,
               seating.participants, test.sampling},
              seating.obstacle);
        }
      }
    }
  }

 private:
  void add(const BenchmarkSpec& benchmark, Case subject, std::string obstacle) {
    if (!planned_.insert(case_id(subject)).second) return;
    if (obstacle.empty() && benchmark.obstacle != nullptr) obstacle = benchmark.obstacle(subject);
    if (obstacle.empty()) obstacle = fit(benchmark, subject);
    if (obstacle.empty()) {
      plan_.cases.push_back(std::move(subject));
    } else {
      plan_.skipped.push_back({std::move(subject), std::move(obstacle)});
    }
  }

  /// Returns the obstacle.
  std::string fit(const BenchmarkSpec& benchmark, Case& subject) {
    std::vector<Demand> demands;
    for (std::size_t role = 0; role < subject.participants.size(); ++role) {
      demands.push_back(benchmark.demand(subject, role));
    }
    subject.time_limit = time_limit(subject, demands, plan_.timeout);
    if (auto obstacle = place_load(plan_.cluster, subject, demands); !obstacle.empty())
      return obstacle;
    const auto footprint = footprint_of(plan_.cluster, subject, demands);
    if (footprint.obstacle.empty()) {
      plan_.host_footprint = std::max(plan_.host_footprint, footprint.host);
      plan_.gpu_footprint = std::max(plan_.gpu_footprint, footprint.gpu);
    }
    return footprint.obstacle;
  }

  Plan& plan_;
  std::unordered_set<std::string> planned_;
  std::size_t expanded_ = 0;
};

}  // namespace

Plan make_plan(const Config& config, Cluster cluster) {
  Plan plan;
  plan.cluster = std::move(cluster);
  plan.repeats = config.repeats;
  plan.timeout = config.timeout;
  Planner planner(plan);
  for (const auto& test : config.tests) planner.add(test);
  return plan;
}

}  // namespace gpupath::config

#include "config/planner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "config/expectations.hpp"
#include "config/fitting.hpp"
#include "config/roster.hpp"
#include "config/seating.hpp"
#include "core/fabrics.hpp"
#include "transport/verdict.hpp"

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

std::string peer_obstacle(const Cluster& cluster, const Case& subject) {
  if (subject.participants.size() < 2 || lookup(subject.parameters, "peer_access") != "on")
    return {};
  for (const auto& who : subject.participants) {
    if (cluster.nodes[cluster.ranks[who.rank].node].gpus.at(who.gpu.value()).mig)
      return describe(who) +
             " is under MIG, which allows no peer access; peer_access: off copies through the host";
  }
  return {};
}

/// Patterns that multiply the cases have one size, large enough to fill a link.
std::vector<Bytes> default_sizes(const Variant& variant, const Seating& seating) {
  const auto traffic = seating.pair ? seating.pair->traffic : Traffic::pair;
  if (traffic == Traffic::pair || traffic == Traffic::multi_pair) return variant.default_sizes;
  return {variant.metric == Metric::latency ? Bytes{8} : Bytes{1U << 20U}};
}

/// Calls `visit(case, obstacle)` for each point of the test's matrix.
void expand(const Cluster& cluster, const Test& test, std::size_t& expanded, const auto& visit) {
  const auto& benchmark = test.benchmark;
  const auto seatings = (benchmark.layout == Layout::pair ? seat_pairs : seat_local)(cluster, test);
  for (const auto& parameters : test.parameters) {
    const auto variant = benchmark.variant(parameters);
    for (const auto& seating : seatings) {
      for (const auto size : test.sizes.empty() ? default_sizes(variant, seating) : test.sizes) {
        expanded += std::max<std::size_t>(1, seating.participants.size() / 8);
        if (expanded > most_cases)
          throw InputError(
              fmt::format("this config makes more than {} cases; split it", most_cases));
        visit(Case{benchmark.name, variant.metric, size, parameters, seating.pair, seating.local,
                   seating.participants, test.sampling},
              seating.obstacle);
      }
    }
  }
}

class Planner {
 public:
  /// A first pass refuses too many cases before any is kept. It also gathers what is expected of
  /// each, since a case that several tests name runs only once.
  Planner(Plan& plan, const std::vector<Test>& tests) : plan_(plan) {
    std::size_t counted = 0;
    for (const auto& test : tests) {
      expand(plan_.cluster, test, counted,
             [&](const Case& subject, const std::string& /*obstacle*/) {
               if (test.expect)
                 add_expectation(expected_[fingerprint(case_id(subject))], *test.expect, subject);
             });
    }
  }

  void add(const Test& test) {
    expand(plan_.cluster, test, expanded_, [&](Case subject, const std::string& obstacle) {
      const auto id = fingerprint(case_id(subject));
      if (!planned_.insert(id).second) return;
      if (const auto found = expected_.find(id); found != expected_.end())
        subject.expect = found->second;
      if (obstacle.empty() && traffic_of(subject) == Traffic::all_pairs) {
        add_tournament(test.benchmark, {std::move(subject), test.rounds});
      } else {
        add(test.benchmark, std::move(subject), obstacle);
      }
    });
  }

 private:
  void add(const BenchmarkSpec& benchmark, Case subject, std::string obstacle) {
    if (obstacle.empty() && benchmark.obstacle != nullptr) obstacle = benchmark.obstacle(subject);
    if (obstacle.empty()) obstacle = fit(benchmark, subject);
    if (obstacle.empty()) {
      plan_.cases.push_back(std::move(subject));
    } else {
      plan_.skipped.push_back({std::move(subject), std::move(obstacle)});
    }
  }

  /// A host that cannot play is one skipped case, and not one for each of its pairs.
  void add_tournament(const BenchmarkSpec& benchmark, Tournament tournament) {
    auto& all = tournament.all;
    const bool needs_gpu =
        is_gpu_memory(all.pair->memory.sender) || is_gpu_memory(all.pair->memory.receiver);
    std::vector<Participant> players;
    const auto skip = [&](const Participant& who, std::string why) {
      auto subject = tournament.between({0, 0});
      subject.participants = {who};
      plan_.skipped.push_back({std::move(subject), std::move(why)});
    };
    for (std::size_t i = 0; i < all.participants.size(); ++i) {
      const auto& who = all.participants[i];
      auto trial = tournament.between({i, i});
      const auto why = needs_gpu && !who.gpu
                           ? no_gpu(plan_.cluster.nodes[plan_.cluster.ranks[who.rank].node])
                           : fit(benchmark, trial);
      if (why.empty()) {
        players.push_back(who);
        all.time_limit = trial.time_limit;
      } else {
        skip(who, why);
      }
    }
    if (players.size() == 1) skip(players.front(), "no other host can take part");
    all.participants = std::move(players);
    if (all.participants.size() > 1) plan_.tournaments.push_back(std::move(tournament));
  }

  /// Returns the obstacle.
  std::string fit(const BenchmarkSpec& benchmark, Case& subject) {
    if (auto obstacle = subject.pair ? transport::case_obstacle(plan_.cluster, subject) : "";
        !obstacle.empty())
      return obstacle;
    if (auto obstacle = peer_obstacle(plan_.cluster, subject); !obstacle.empty()) return obstacle;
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
  std::set<Fingerprint> planned_;
  std::map<Fingerprint, std::optional<Expectation>> expected_;
  std::size_t expanded_ = 0;
};

}  // namespace

Plan make_plan(const Config& config, Cluster cluster) {
  Plan plan;
  plan.cluster = std::move(cluster);
  assign_rails(plan.cluster.nodes);
  plan.repeats = config.repeats;
  plan.timeout = config.timeout;
  (void)find_hosts(plan.cluster, config.hosts);
  Planner planner(plan, config.tests);
  for (const auto& test : config.tests) planner.add(test);
  return plan;
}

}  // namespace gpupath::config

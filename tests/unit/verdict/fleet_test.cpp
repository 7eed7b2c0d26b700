// Seeded fleets with a known truth and the noise of real launches. FLEET_HOSTS and FLEET_TRIALS ask
// for larger fleets and more trials, FLEET_SEED for others, and FLEET_NOISE for that percentage of
// the noise.
#include <random>

#include "simulated_fleet.hpp"

namespace gpupath {
namespace {

/// Half of its hosts have an older CPU, and reach 70% of the others. Healthy parts differ by 1.5%.
class NoisyFleet {
 public:
  NoisyFleet(std::size_t hosts, const std::string& test, Purpose purpose)
      : run(two_kinds(hosts), test, purpose), rates_(hosts) {}

  /// `ways` has a bit for each of the slow host's sending and receiving.
  analysis::Verdict judge(std::size_t slow_host, std::size_t ways) {
    std::normal_distribution<double> spread(1, 0.015);
    for (std::size_t host = 0; host < rates_.size(); ++host) {
      for (const std::size_t role : {0U, 1U})
        rates_[host].at(role) =
            (is_older(host, rates_.size()) ? 8.4 : 12) *
            (host == slow_host && (ways >> role & 1U) != 0 ? 0.8 : spread(noise_.random));
    }
    return analysis::judge(run.run([&](analysis::CaseResult& result, std::size_t launch) {
      const auto& subject = result.subject;
      const double sent = rates_[run.host_of(subject, 0)][0];
      // The recorded launches are bound by the CPU, which takes no part in a pinned copy.
      result.figures->median =
          noise_.draw(launch, width_ * (subject.local() ? 0.33 : 1)) *
          (subject.local() ? sent : std::min(sent, rates_[run.host_of(subject, 1)][1]));
    }));
  }

  SimulatedRun run;

 private:
  static bool is_older(std::size_t host, std::size_t hosts) { return 2 * host >= hosts; }
  static std::vector<Node> two_kinds(std::size_t hosts) {
    auto nodes = numbered_hosts(hosts);
    for (std::size_t host = 0; host < hosts; ++host)
      nodes[host].cpu_model = is_older(host, hosts) ? "older" : "newer";
    return nodes;
  }

  std::vector<std::array<double, 2>> rates_;
  LaunchNoise noise_;
  double width_ = static_cast<double>(fleet_setting("FLEET_NOISE", "100")) / 100;
};

void check_fleets(const std::string& test, Purpose purpose, std::size_t ways) {
  using enum analysis::State;
  const auto hosts = fleet_setting("FLEET_HOSTS", "8");
  const auto trials = fleet_setting("FLEET_TRIALS", "10");
  NoisyFleet fleet(hosts, test, purpose);
  std::map<analysis::State, std::size_t> slow_hosts;
  std::map<analysis::State, std::size_t> healthy_fleets;
  std::size_t others_drained = 0;
  std::size_t healthy_drained = 0;
  std::size_t launches = 0;
  std::size_t steps = 0;
  for (std::size_t trial = 0; trial < trials; ++trial) {
    const auto slow = trial * 37 % hosts;
    const auto sick = fleet.judge(slow, 1 + trial % ways);
    ++slow_hosts[sick.hosts[slow].state];
    others_drained += sick.hosts_in(faulty).size() - (sick.hosts[slow].state == faulty ? 1 : 0);
    const auto well = fleet.judge(0, 0);
    ++healthy_fleets[well.state];
    healthy_drained += well.hosts_in(faulty).empty() ? 0U : 1U;
    launches += fleet.run.launches;
    steps += fleet.run.steps - fleet.run.planned_steps;
  }
  fmt::print(
      "{} hosts, {} trials. Slow part: {} found, {} called healthy, {} other hosts drained. "
      "Healthy fleet: {} inconclusive, "
      "{} faulty, {} with a host drained; {} launches, and {} steps after the {} planned.\n",
      hosts, trials, slow_hosts[faulty], slow_hosts[healthy], others_drained,
      healthy_fleets[inconclusive], healthy_fleets[faulty], healthy_drained, launches / trials,
      steps / trials, fleet.run.planned_steps);
  EXPECT_GE(100 * slow_hosts[faulty], 99 * trials);
  EXPECT_LE(100 * others_drained, trials);
  EXPECT_LE(100 * healthy_fleets[faulty], trials);
  EXPECT_LE(100 * healthy_fleets[inconclusive], 2 * trials);
}

TEST(Fleets, LocateFindsAPartAt80PercentAndPassesHealthyHosts) {
  check_fleets(one_rail, Purpose::locate, 3);
}

TEST(Fleets, AllPairsFindAPartAt80PercentAndPassHealthyHosts) {
  check_fleets(fmt::format("{}, rounds: {}", one_rail, fleet_setting("FLEET_ROUNDS", "10000")),
               Purpose::benchmarks, 3);
}

TEST(Fleets, CopiesFindAGpuAt80PercentAndPassHealthyHosts) {
  check_fleets("benchmark: memcpy, direction: h2d, gpus: {ids: [0]}, size: 64MiB",
               Purpose::benchmarks, 1);
}

}  // namespace
}  // namespace gpupath

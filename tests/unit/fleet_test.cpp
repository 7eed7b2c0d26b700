// Seeded fleets with a known truth, through the real retests and the real verdict.
// FLEET_HOSTS and FLEET_TRIALS ask for larger fleets and more trials.
#include <fmt/format.h>

#include <random>

#include "schedule/retests.hpp"
#include "test_cluster.hpp"

namespace gpupath {
namespace {

enum class SlowPart { none, host, sender, receiver, gpu };

/// Each part differs from the next by 2%, and each measurement by another 2%.
class NoisyFleet {
 public:
  explicit NoisyFleet(std::size_t count) {
    std::vector<Node> nodes(count, healthy());
    for (std::size_t i = 0; i < count; ++i) nodes[i].name = fmt::format("n{}", i);
    TestCluster cluster(std::move(nodes));
    const auto plan =
        plan::make_plan(config_from("tests: [{benchmark: memcpy, direction: h2d, gpus: each, size: "
                                    "64MiB}, {benchmark: bw, pattern: all-pairs, ranks: 1}]"),
                        cluster.run.info.cluster);
    for (const auto& subject : plan.cases) cluster.add(subject, 25);
    model_ = analysis::summarize(cluster.run);
    model_.matrices.push_back({plan.all_pairs_tests.front().between({0, 1})});
    for (std::uint32_t host = 0; host < count; ++host)
      model_.matrices[0].ends[host] = {"", "mlx5_0:1"};
  }

  analysis::Verdict judge(SlowPart part, std::size_t slow_host) {
    const auto count = model_.info.cluster.nodes.size();
    auto summary = model_;
    bool slowed = false;
    for (auto& each : summary.cases) {
      each.figures->median *= noise() * noise();
      if (part == SlowPart::gpu &&
          each.subject.participants[0].host == fmt::format("n{}", slow_host) &&
          !std::exchange(slowed, true))
        each.figures->median = 25 * 0.8 * noise();
      each.figures->interval = {0.99 * each.figures->median, 1.01 * each.figures->median};
    }
    std::vector<double> sends(count);
    std::vector<double> receives(count);
    for (auto* rates : {&sends, &receives}) std::ranges::generate(*rates, [&] { return noise(); });
    if (part == SlowPart::host || part == SlowPart::sender) sends[slow_host] = 0.8;
    if (part == SlowPart::host || part == SlowPart::receiver) receives[slow_host] = 0.8;
    const auto measure = [&](Link ends) {
      return static_cast<float>(11.5 * std::min(sends[ends.from], receives[ends.to]) * noise());
    };

    auto& cells = summary.matrices[0].cells;
    std::vector<schedule::MeasuredPair> measured;
    for (std::uint32_t from = 0; from < count; ++from) {
      for (std::uint32_t to = 0; to < count; ++to) {
        if (from == to) continue;
        cells.push_back({from, to, measure({from, to})});
        measured.push_back({1.0 / cells.back().in_round, {from, to}});
      }
    }
    for (const auto ends : schedule::choose_retests(std::move(measured), count))
      cells[ends.from * (count - 1) + ends.to - (ends.to > ends.from ? 1 : 0)].alone =
          measure(ends);
    return analysis::judge(summary);
  }

 private:
  double noise() { return spread_(random_); }

  analysis::Summary model_;
  std::mt19937 random_{1};
  std::normal_distribution<double> spread_{1, 0.02};
};

TEST(Fleets, APartAt80PercentIsFoundAndNoHealthyHostIsDrained) {
  using enum analysis::State;
  const auto setting = [](const char* name, const char* usual) {
    return std::stoul(lookup(process_environment(), name).value_or(usual));
  };
  const auto hosts = setting("FLEET_HOSTS", "64");
  const auto trials = setting("FLEET_TRIALS", "8");
  NoisyFleet fleet(hosts);
  std::size_t found = 0;
  std::size_t passed = 0;
  std::size_t wrongly_drained = 0;
  std::map<analysis::State, std::size_t> healthy_fleets;
  for (std::size_t trial = 0; trial < trials; ++trial) {
    const auto slow = trial * 37 % hosts;
    const auto verdict = fleet.judge(static_cast<SlowPart>(1 + trial % 4), slow);
    const std::size_t right = verdict.hosts[slow].state == faulty ? 1 : 0;
    found += right;
    passed += verdict.hosts[slow].state == healthy ? 1U : 0U;
    wrongly_drained += verdict.hosts_in(faulty).size() - right;
    ++healthy_fleets[fleet.judge(SlowPart::none, 0).state];
  }
  fmt::print(
      "{} hosts, {} trials. Slow part: {} found, {} called healthy, {} other hosts drained. "
      "Healthy fleet: {} healthy, {} inconclusive, {} faulty.\n",
      hosts, trials, found, passed, wrongly_drained, healthy_fleets[healthy],
      healthy_fleets[inconclusive], healthy_fleets[faulty]);
  EXPECT_GE(100 * found, 99 * trials);
  EXPECT_LE(100 * wrongly_drained, trials);
  EXPECT_LE(100 * healthy_fleets[faulty], trials);
}

}  // namespace
}  // namespace gpupath

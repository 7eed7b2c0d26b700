#include <random>

#include "analysis/compare/fleet.hpp"
#include "readers/readers.hpp"
#include "report/differences/differences.hpp"
#include "report/sections/comparison.hpp"
#include "test_cluster.hpp"

namespace gpupath {
namespace {

using compare::Outcome;
using compare::Side;
using Figure = std::function<double(const Case&)>;

/// Five launches, 1% apart, around `figure`.
TestCluster launched(std::vector<Node> nodes, const std::string& test, const Figure& figure,
                     int launches = 5) {
  TestCluster cluster(std::move(nodes));
  for (int launch = 0; launch < launches; ++launch) {
    const double noise = 1 + 0.005 * (launch - (launches - 1) / 2.0);
    for (auto& each :
         cluster.measure(test, [&](const Case& subject) { return figure(subject) * noise; }))
      each.repeat = static_cast<unsigned>(launch);
  }
  return cluster;
}

Figure steady(double figure) {
  return [=](const Case& /*subject*/) { return figure; };
}

struct Compared {
  Compared(const gpupath::Run& base, const gpupath::Run& other)
      : sides{{"base", {analysis::summarize(base)}}, {"other", {analysis::summarize(other)}}},
        result(compare::compare_sides(sides, 0.05).front()) {}

  std::vector<Side> sides;
  compare::Comparison result;
};

std::vector<Node> named(const Words& names) {
  std::vector<Node> nodes;
  for (const auto& name : names) nodes.push_back(healthy(name));
  return nodes;
}

/// Of 1,000 comparisons of a sweep of 23 sizes, with five launches that differ by 2%: how many show
/// a regression when the first size is at `first` and the others at `rest`.
int regressions_in_1000(double first, double rest, double threshold) {
  std::mt19937 random(1);
  std::normal_distribution<double> noise(0, 0.02);
  const auto launches = [&](double level) {
    Moments moments;
    for (int i = 0; i < 5; ++i) moments.add(std::log(level) + noise(random));
    return moments;
  };
  int found = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    bool any = false;
    for (int size = 0; size < 23; ++size) {
      const auto base = launches(1);
      any |= compare::judge_change({}, base, launches(size == 0 ? first : rest), {threshold, 23},
                                   0.02 * 0.02)
                 .regression;
    }
    found += any ? 1 : 0;
  }
  return found;
}

TEST(Compare, RaisesFewFalseRegressionsAndCatchesATenthDropInOneCase) {
  EXPECT_LE(regressions_in_1000(1, 1, 0.05), 50);
  EXPECT_LE(regressions_in_1000(1, 1, 0.001), 50);
  EXPECT_GE(regressions_in_1000(0.9, 1, 0.05), 950);
}

TEST(Compare, TakesTheDriftOfANoisyMachineForNoRegression) {
  std::mt19937 random(1);
  std::normal_distribution<double> noise(0, 0.1);
  int with_allowance = 0;
  int without = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    std::array<Moments, 2> sides;
    double level = noise(random);
    for (std::size_t launch = 0; launch < 10; ++launch)
      sides.at(launch / 5).add(level = 0.6 * level + 0.8 * noise(random));
    const double variance = (sides[0].variance() + sides[1].variance()) / 2;
    with_allowance += compare::judge_change({}, sides[0], sides[1], {}, variance).regression;
    without += compare::judge_change({}, sides[0], sides[1], {}).regression;
  }
  EXPECT_LE(with_allowance, 50);
  EXPECT_GE(without, 80);
}

TEST(Compare, JudgesTurnsByTheirRatiosWhateverTheirOutliers) {
  const auto judge = [](const std::vector<double>& ratios) {
    return compare::judge_turns(Metric::bandwidth, ratios, {});
  };
  EXPECT_EQ(judge(std::vector(7, 0.5)).outcome, Outcome::cannot_tell);
  EXPECT_TRUE(judge(std::vector(8, 0.5)).regression);
  EXPECT_EQ(judge(std::vector(8, 0.99)).outcome, Outcome::same);
  std::vector ratios(20, 0.93);
  ratios[0] = 3;
  ratios[1] = 0.2;
  const auto change = judge(ratios);
  EXPECT_THAT((std::array{change.low, change.ratio, change.high}), Each(0.93));
}

TEST(Compare, GivesWelchsInterval) {
  // Means 0 and 1, each of three values with a variance of 1: sqrt(2/3) times t(4) = 2.776.
  const auto change = compare::judge_change({}, {3, 0, 2}, {3, 1, 2}, {});
  EXPECT_NEAR(std::log(change.high), 1 + 2.267, 1e-3);
  EXPECT_EQ(change.outcome, Outcome::cannot_tell);
}

TEST(Compare, GroupsItsConclusionsBySizeAcrossHostNames) {
  const std::string test = "benchmark: bw, size: {from: 1KiB, to: 1MiB, factor: 4}";
  const Compared compared(launched(named({"a", "b"}), test, steady(10)).run,
                          launched(named({"x", "a"}), test, [](auto& it) {
                            return it.size.count < 65536 ? 10 : 5;
                          }).run);
  const auto lines = report::conclusions_of(compared.result);
  EXPECT_EQ(lines.at(0).text, "REGRESSION beyond 5% in 3 cases: 3 slower, 3 same.");
  EXPECT_THAT(lines.at(1).text,
              HasSubstr("same from 1 KiB to 16 KiB; slower from 64 KiB to 1 MiB (0.500x)"));
  EXPECT_THAT(lines.at(2).text, HasSubstr("Nothing that was recorded explains it"));
}

TEST(Compare, NeverOffersALabelAsTheCause) {
  const std::string test = "benchmark: bw, size: 1MiB";
  auto before = launched(healthy_hosts(2), test, steady(10));
  auto after = launched(healthy_hosts(2), test, steady(5));
  before.run.info.label = "before";
  after.run.info.label = "after";
  const auto last_line = [&] {
    return report::conclusions_of(Compared(before.run, after.run).result).back().text;
  };
  EXPECT_THAT(last_line(), HasSubstr("explains it; your note went from before to after"));
  after.node().kernel = "6.99";
  EXPECT_THAT(last_line(), HasSubstr("The likeliest of the known differences: kernel"));
}

TEST(Compare, CallsALongerLatencySlower) {
  const std::string test = "benchmark: latency, size: 8";
  const Compared compared(launched(healthy_hosts(2), test, steady(1)).run,
                          launched(healthy_hosts(2), test, steady(2)).run);
  EXPECT_NEAR(compared.result.cases.at(0).change.ratio, 0.5, 1e-9);
  EXPECT_EQ(compared.result.regressions(), 1U);
}

TEST(Compare, MatchesNumaNodesByWhatTheyHoldAndNotByNumber) {
  auto renumbered = healthy("z");
  const auto first = renumbered.gpus[0].pci.numa.value();
  const auto renumber = [&](unsigned index) { return index == first ? 8U : 3U; };
  for (auto& domain : renumbered.numa) domain.os_index = renumber(domain.os_index);
  for (auto& gpu : renumbered.gpus) gpu.pci.numa = renumber(*gpu.pci.numa);
  for (auto& nic : renumbered.nics) nic.pci.numa = renumber(*nic.pci.numa);
  const auto near_is_faster = [](unsigned near) {
    return [=](const Case& it) { return it.local()->numa.node == near ? 20 : 10; };
  };
  const std::string test = "benchmark: memcpy, direction: h2d, gpus: {ids: [0]}, numa: each";
  const Compared compared(launched({healthy()}, test, near_is_faster(first)).run,
                          launched({renumbered}, test, near_is_faster(8)).run);
  EXPECT_EQ(compared.result.count(Outcome::same), 2U);
  EXPECT_THAT(report::differences_of(compared.result), IsEmpty());
}

TEST(Compare, PutsTheLinkThatMovedTheCeilingBeforeOtherDifferences) {
  auto changed = healthy_hosts(2);
  changed[0].system = {{"governor", "powersave"}, {"BIOS", "2.0"}};
  changed[0].kernel = "6.1";
  function_of(changed[1], changed[1].gpus[0].pci.bus_id).trained = PcieLink{4, 8};
  function_of(changed[1], changed[1].nics[0].pci.bus_id).trained = PcieLink{4, 2};
  const std::string test = "benchmark: bw, size: 4MiB";
  auto after = launched(changed, test, steady(3.4));
  after.run.info.label = "moved the card";
  const Compared compared(launched(healthy_hosts(2), test, steady(12)).run, after.run);
  const auto first = report::differences_of(compared.result).at(0);
  EXPECT_THAT((Words{first.what, first.base, first.other, first.hosts.at(0)}),
              ElementsAre("PCIe link of mlx5_0", "Gen4 x16", "Gen4 x2", "b"));
  EXPECT_TRUE(first.moves_ceiling);
  std::map<std::string, std::size_t> bearing;
  for (const auto& each : report::differences_of(compared.result))
    bearing[each.what] = each.bears_on;
  EXPECT_THAT(bearing, testing::IsSupersetOf({Pair("note", 1U), Pair("governor", 1U),
                                              Pair("PCIe link of GPU0", 0U)}));
}

TEST(Compare, PutsAChangedPathBeforeAChangedVersion) {
  const std::string test = "benchmark: bw, memory: [H-H, D-D], size: 4MiB";
  auto before = healthy_hosts(2);
  auto upgraded = before;
  before[0].software["ucx"] = "1.20";
  upgraded[0].software["ucx"] = "1.22";
  auto after = launched(upgraded, test, [](auto& it) { return gpus_of(it).empty() ? 12 : 6; });
  for (auto& each : after.run.measurements) {
    if (!gpus_of(each.subject).empty())
      each.paths[0].sender = each.paths[0].receiver = Path::staged;
  }
  const Compared compared(launched(before, test, steady(12)).run, after.run);
  ASSERT_THAT(report::differences_of(compared.result), SizeIs(2));
  EXPECT_EQ(report::differences_of(compared.result)[0].other, "staged over rdma");
  EXPECT_EQ(report::differences_of(compared.result)[1].what, "UCX");
}

TEST(Compare, WithSingleLaunchesTellsOnlyGrossChangesAndSaysSo) {
  const std::string test = "benchmark: bw, size: [1, 2, 3]";
  const Compared compared(launched(healthy_hosts(2), test, steady(10), 1).run,
                          launched(
                              healthy_hosts(2), test,
                              [](auto& it) {
                                return std::array{0., 10., 8.5, 4.}.at(it.size.count);
                              },
                              1)
                              .run);
  EXPECT_EQ(compared.result.count(Outcome::cannot_tell), 2U);
  EXPECT_TRUE(compared.result.cases.at(2).change.regression);
  // 1 - exp(-2.394 * sqrt(2) * 0.1)
  EXPECT_THAT(report::caveats_of(compared.result),
              Contains(HasSubstr("a drop of under about 29% cannot be told")));
}

TEST(Compare, UsesRunsAsSamplesOnceThereAreThreeBoots) {
  const auto boots = [](const std::vector<double>& levels) {
    Side side;
    for (const double level : levels)
      side.runs.push_back(analysis::summarize(
          launched(healthy_hosts(2), "benchmark: bw, size: 1", steady(level)).run));
    return side;
  };
  const std::vector sides{boots({10, 11, 9}), boots({9, 10, 8})};
  const auto compared = compare::compare_sides(sides, 0.05).front().cases.at(0);
  EXPECT_EQ(compared.base.launches, 15U);
  EXPECT_EQ(compared.change.outcome, Outcome::cannot_tell);
}

TEST(Compare, ListsWhatOneSideLacksAndCountsWhatBrokeAsARegression) {
  auto after = launched(healthy_hosts(2), "benchmark: bw, size: [1, 2, 4]", steady(1));
  fail(after.run.measurements.at(1), Status::failed, "corrupt");
  const Compared compared(
      launched(healthy_hosts(2), "benchmark: bw, size: [1, 2, 3]", steady(1)).run, after.run);
  EXPECT_THAT(compared.result.only_other, SizeIs(1));
  ASSERT_THAT(compared.result.only_base, SizeIs(2));
  EXPECT_EQ(compared.result.only_base[0].reason, "failed: corrupt");
  EXPECT_EQ(compared.result.regressions(), 1U);
  after.run.info.planned = 100;
  EXPECT_EQ(Compared(launched(healthy_hosts(2), "benchmark: bw, size: 3", steady(1)).run, after.run)
                .result.regressions(),
            1U);
}

TEST(Compare, MatchesAnImportOnlyWithTheSameKindOfMemory) {
  readers::ImportedResults imported;
  readers::read_paste("osu.txt",
                      "# OSU MPI-CUDA Bandwidth Test v5.8\n# Send Buffer on DEVICE (D) and Receive "
                      "Buffer on DEVICE (D)\n"
                      "# Size      Bandwidth (MB/s)\n4194304             6000.00\n",
                      imported);
  const Compared compared(
      readers::as_run(imported, std::nullopt),
      launched(healthy_hosts(2), "benchmark: bw, memory: [H-H, D-D], size: 4MiB", steady(12)).run);
  ASSERT_THAT(compared.result.cases, SizeIs(1));
  EXPECT_EQ(compared.result.cases[0].other.key.memory, "D-D");
  EXPECT_NEAR(compared.result.cases[0].change.ratio, 2, 1e-3);
}

TEST(Compare, MatchesAnotherTransportOnlyWhereThatIsTheChange) {
  const auto over = [](const std::string& transports) {
    return launched(healthy_hosts(2), "benchmark: bw, size: 1, transport: " + transports, steady(1))
        .run;
  };
  EXPECT_THAT(Compared(over("auto"), over("rdma")).result.cases, SizeIs(1));
  EXPECT_THAT(Compared(over("[auto, staged]"), over("[auto, rdma]")).result.cases, SizeIs(1));
}

TEST(Fleet, RanksTheSlowHostFirstAndSaysWhatSetsItApart) {
  auto nodes = healthy_hosts(6);
  function_of(nodes[3], nodes[3].gpus[1].pci.bus_id).trained = PcieLink{4, 8};
  const auto figure = [](const Case& it) {
    return it.participants[0].host == "d" && it.participants[0].gpu == 1U ? 12.5 : 25;
  };
  const Side side{
      "all",
      {analysis::summarize(launched(nodes, "benchmark: memcpy, gpus: each", figure, 1).run)}};
  const auto fleet = compare::rank_fleet({&side, 1});
  ASSERT_EQ(fleet.outliers(), 1U);
  EXPECT_EQ(fleet.members[0].host, "d");
  EXPECT_NEAR(fleet.members[0].share, 0.5, 1e-9);
  EXPECT_EQ(report::differences_of(fleet).at(0).at(0).what, "PCIe link of GPU1");
}

TEST(Fleet, FindsTheHostThatIsSlowWithEveryPartner) {
  const auto figure = [](const Case& it) { return it.participants[1].host == "b" ? 5 : 12; };
  const Side side{
      "all",
      {analysis::summarize(
          launched(healthy_hosts(5), "benchmark: bw, pattern: all-pairs", figure, 1).run)}};
  const auto fleet = compare::rank_fleet({&side, 1});
  ASSERT_EQ(fleet.outliers(), 1U);
  EXPECT_THAT(fleet.members[0].worst.series, HasSubstr("b receiving"));
}

TEST(Fleet, SeldomDrainsAHostForNoise) {
  std::mt19937 random(1);
  std::lognormal_distribution<double> noise(0, 0.05);
  for (const int host_count : {4, 5, 8, 20}) {
    Side side{"all",
              {analysis::summarize(launched(healthy_hosts(host_count),
                                            "benchmark: memcpy, gpus: {ids: [0]}", steady(1), 1)
                                       .run)}};
    int flagged = 0;
    for (int trial = 0; trial < 200; ++trial) {
      for (auto& each : side.runs[0].cases) each.figures->median = 25 * noise(random);
      flagged += compare::rank_fleet({&side, 1}).verdict.state == analysis::State::faulty ? 1 : 0;
    }
    EXPECT_LE(flagged, 2) << host_count;
  }
}

TEST(LaunchInterval, BetweenVirtualCpusAllowsForTheHypervisor) {
  const auto interval_of = [](const std::string& keys, bool is_virtual) {
    TestCluster cluster;
    cluster.node().virtual_machine = is_virtual;
    auto again = cluster.measure("benchmark: bw, size: 4KiB, " + keys, 8).front();
    again.repeat = 1;
    analysis::Ceilings ceilings(cluster.run.info.cluster);
    const std::array repeats{cluster.run.measurements.front(), again};
    return analysis::combine(repeats, ceilings).figures.value().interval.value();
  };
  EXPECT_NEAR(interval_of("scope: intra-node", true).low, 2, 1e-6);
  EXPECT_NEAR(interval_of("scope: intra-node", true).high, 32, 1e-6);
  EXPECT_NEAR(interval_of("scope: intra-node", false).low, 8, 1e-6);
  EXPECT_NEAR(interval_of("scope: inter-node", true).low, 8, 1e-6);
  EXPECT_NEAR(interval_of("scope: intra-node, memory: D-D", true).low, 8, 1e-6);
}

TEST(Compare, BetweenVirtualCpusTakesOnlyAChangeBeyondTheHypervisorsForARegression) {
  const auto regresses = [](double figure, bool is_virtual) {
    std::vector<compare::Side> sides(2);
    for (std::size_t side = 0; side < 2; ++side) {
      for (int run = 0; run < 3; ++run) {
        TestCluster cluster;
        cluster.node().virtual_machine = is_virtual;
        cluster.measure("benchmark: bw, size: [4KiB, 8KiB, 16KiB], scope: intra-node, from: " +
                            cluster.node().name,
                        (side == 0 ? 16 : figure) + 0.01 * run);
        sides[side].runs.push_back(analysis::summarize(cluster.run));
      }
    }
    return compare::compare_sides(sides, 0.05, false).front().cases.at(0).change.regression;
  };
  EXPECT_TRUE(regresses(5, false));
  EXPECT_FALSE(regresses(5, true));
  EXPECT_TRUE(regresses(2, true));
}

}  // namespace
}  // namespace gpupath

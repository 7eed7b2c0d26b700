// The one verdict: whom it blames, whom it spares, and how it is told.
#include <sstream>

#include "cli/expected_run.hpp"
#include "cli/learning.hpp"
#include "report/formats/formats.hpp"
#include "report/formats/verdict_formats.hpp"
#include "test_cluster.hpp"

namespace gpupath {
namespace {

using analysis::State;

const std::string every_pair = "benchmark: bw, pattern: all-pairs";
const std::string each_gpu = "benchmark: memcpy, direction: h2d, size: 64MiB, gpus: each";

auto slow_with(const std::string& host, double slow, double usual) {
  return [=](const Case& subject) {
    return std::ranges::count(hosts_of(subject), host) > 0 ? slow : usual;
  };
}

Words summary_lines(const TestCluster& cluster) {
  std::ostringstream text;
  report::print_table(text, cluster.run, {.width = report::summary_width});
  return split(trim(text.str()), '\n');
}

TEST(Verdict, NamesASlowNicSoThatItCanBeReplaced) {
  TestCluster cluster(healthy_hosts(5));
  cluster.node(2).serials["mlx5_3"] = "GUID 0c42:a103:0001:0002";
  cluster.measure(every_pair, [](const Case& it) {
    return it.messages()->rail == 1 ? slow_with("c", 9, 12)(it) : 12;
  });
  const auto verdict = cluster.verdict();
  EXPECT_THAT(verdict.hosts_in(State::healthy), ElementsAre("a", "b", "d", "e"));
  EXPECT_THAT(verdict.faults.at(0).part,
              AllOf(StartsWith("mlx5_3"), HasSubstr(cluster.node(2).nics[1].pci.bus_id),
                    HasSubstr("GUID 0c42")));
}

TEST(Verdict, HoldsEachFlowOfARingToTheLimit) {
  TestCluster cluster(healthy_hosts(6));
  auto& ring =
      cluster
          .measure(
              "benchmark: bw, size: 1MiB, pattern: ring, ranks: 1, expect: {min_bandwidth: 10GB/s}",
              54)
          .front();
  auto summary = analysis::summarize(cluster.run);
  const auto& subject = ring.subject;
  for (const auto link : links_of(subject))
    summary.cases[0].figures->flows.push_back(
        {.name = name_of(subject, link),
         .figure = subject.participants[link.from].host == "c" ||
                           subject.participants[link.to].host == "c"
                       ? 3.0
                       : 12.0});
  const report::Answer verdict(analysis::judge(summary));
  EXPECT_THAT(verdict.hosts_in(State::faulty), ElementsAre("c"));
  EXPECT_THAT(verdict.checks.at(0).unmet,
              ElementsAre(StartsWith("b -> c: 3.000 GB/s"), StartsWith("c -> d")));
}

TEST(Verdict, WithTwoHostsBlamesNeitherAndInventsNoPartner) {
  TestCluster cluster;
  cluster.measure(every_pair, 3);
  const auto verdict = cluster.verdict();
  EXPECT_THAT(verdict.hosts_in(State::inconclusive), ElementsAre("a", "b"));
  for (const auto& fault : verdict.faults) {
    EXPECT_THAT(fault.evidence, Not(HasSubstr("partner")));
    EXPECT_THAT(fault.command, StartsWith("gpupath run"));
  }
}

TEST(Verdict, AmongWidelyScatteredFiguresTheLowestIsNoProof) {
  TestCluster cluster(healthy_hosts(2));
  const std::array figures{1.0, 1.3, 12.0, 26.0};
  cluster.measure(each_gpu, [&](const Case& it) { return figures.at(it.participants[0].rank); });
  // Without ceilings, which would show the best figure to be the right one.
  for (auto& node : cluster.run.info.cluster.nodes) {
    node.pci.clear();
    for (auto& gpu : node.gpus) gpu.pci.link.reset();
  }
  EXPECT_THAT(cluster.drained(), IsEmpty());
  EXPECT_EQ(cluster.verdict().state, State::inconclusive);
}

TEST(Verdict, SmallMessagesAloneDrainNoHost) {
  TestCluster cluster(healthy_hosts(5));
  cluster.measure(every_pair + ", size: 4KiB", slow_with("c", 1, 4));
  EXPECT_THAT(cluster.verdict().hosts_in(State::inconclusive), ElementsAre("c"));
}

TEST(Verdict, ARunThatMeasuredNothingSaysSoFirstAndDrainsNoHost) {
  TestCluster cluster(healthy_hosts(4));
  for (auto& each : cluster.measure(every_pair + ", expect: {min_bandwidth: 1GB/s}", 1))
    fail(each, Status::failed, "the ranks did not start", Cause::not_started);
  EXPECT_THAT(cluster.verdict().hosts_in(State::inconclusive), SizeIs(4));
  EXPECT_THAT(summary_lines(cluster).front(), StartsWith("INCONCLUSIVE: nothing was measured"));
}

TEST(Verdict, WrongDataAndANarrowLinkUnderLoadAreTheHostsFault) {
  TestCluster cluster(healthy_hosts(3));
  const auto copies = cluster.measure(each_gpu, 26);
  EXPECT_EQ(cluster.verdict().state, State::healthy);
  fail(copies[0], Status::failed, "corrupt data", Cause::corrupt_data);
  auto& state = copies[5].placements[0].gpu_state.emplace();
  state.pcie_generation = state.pcie_max_generation = 4;
  state.pcie_width = 4;
  state.pcie_max_width = 16;
  copies[5].timing = measured_at(copies[5].subject, 6.5).timing;
  EXPECT_THAT(cluster.drained(), ElementsAre("a", "c"));
}

TEST(Verdict, ABrokenPartDrainsItsHostEvenIfEveryHostHasOne) {
  TestCluster cluster;
  cluster.measure(each_gpu, 26);
  for (auto& node : cluster.run.info.cluster.nodes)
    function_of(node, node.nics[0].pci.bus_id).trained = PcieLink{4, 4};
  EXPECT_THAT(cluster.drained(), IsEmpty());
  EXPECT_THAT(cluster.verdict().faults.at(0).evidence, StartsWith("All 2 hosts have this fault"));
  for (auto& node : cluster.run.info.cluster.nodes) {
    node.health.gpus.resize(2);
    node.health.gpus[1].uncorrectable_errors = 2;
  }
  EXPECT_THAT(cluster.drained(), ElementsAre("a", "b"));
}

TEST(Verdict, AGpusLinkIsHeldAgainstItsOwnCopiesAndNotTheSumOfAll) {
  TestCluster cluster(healthy_hosts(1));
  function_of(cluster.node(), cluster.node().gpus[0].pci.bus_id).trained = PcieLink{4, 4};
  for (auto& each :
       cluster.measure("benchmark: memcpy, direction: h2d, size: 64MiB, gpus: all", 12))
    each.timing->flows = {{"GPU0:h2d", 0, 4}, {"GPU1:h2d", 1, 8}};
  EXPECT_THAT(cluster.findings().at(0).evidence, HasSubstr("and 4.00 GB/s was measured"));
}

TEST(Verdict, HoldsTheInventoryToMostHosts) {
  TestCluster cluster(healthy_hosts(3));
  cluster.run.info.expect.emplace().like_most_hosts = true;
  cluster.node(1).gpus.own().pop_back();
  cluster.run.info.cluster = topology::place_cluster(cluster.run.info.cluster.nodes);
  cluster.measure(each_gpu, 26);
  EXPECT_THAT(cluster.drained(), ElementsAre("b"));
}

TEST(Verdict, SummaryLeadsWithTheAnswerAndKeepsItsSizeAtAnyScale) {
  for (const int count : {4, 20}) {
    TestCluster cluster(healthy_hosts(count));
    cluster.measure(each_gpu, slow_with("c", 13, 26));
    cluster.measure("benchmark: memcpy, direction: d2h, size: 64MiB, gpus: each", 26);
    cluster.measure(every_pair + ", rounds: 3", 12);
    const auto lines = summary_lines(cluster);
    EXPECT_THAT(lines.front(), StartsWith("FAULTY: drain c"));
    EXPECT_LE(lines.size(), 62U);
    for (const auto& line : lines) EXPECT_LE(line.size(), 100U) << line;
  }
}

TEST(LearntExpectations, PassTheRunThatTheyComeFromAndFailASlowerOne) {
  const auto run_at = [](double share) {
    TestCluster cluster(healthy_hosts(1));
    cluster.measure(each_gpu + ", streams: [1, 2]", [&](const Case& it) {
      return it.parameters.contains("streams") ? 26 * share : 22;
    });
    return cluster.run;
  };
  const auto learnt =
      cli::read_expectations(cli::learn_expectations(analysis::summarize(run_at(1))), "good.yaml");
  const auto same = cli::summarize_against(run_at(1), learnt);
  const auto slower = cli::summarize_against(run_at(0.88), learnt);
  EXPECT_EQ(analysis::judge(same).state, State::healthy);
  EXPECT_EQ(analysis::judge(slower).count_checks(false), 2U);
}

}  // namespace
}  // namespace gpupath

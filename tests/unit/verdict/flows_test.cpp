// Cases of several flows, and runs that have lost lines.
#include "plan/launches.hpp"
#include "test_cluster.hpp"

namespace gpupath {
namespace {

/// Each flow moves as much, and each of its operations takes as long.
Measurement& steady_ring(TestCluster& cluster, const std::string& settings = {}) {
  auto& ring = cluster.measure("benchmark: bw, pattern: ring, ranks: 1" + settings, 36).front();
  for (const auto link : links_of(ring.subject)) {
    auto& flow =
        ring.timing->flows.emplace_back(FlowTiming{name_of(ring.subject, link), link.from, 4});
    flow.single_operations.add(3 * ring.timing->samples.front());
  }
  return ring;
}

TEST(Flows, EachOfARingHasItsOwnRetransmits) {
  TestCluster cluster(healthy_hosts(3));
  auto& ring = steady_ring(cluster, ", expect: {no_new_errors: true}");
  cluster.run.info.expect.emplace();
  for (std::size_t role = 0; const auto count : {1U, 127U, 0U})
    ring.placements[role++].counters["eth0"][Counter::retransmits] = count;
  EXPECT_THAT(cluster.verdict().checks.at(0).unmet,
              ElementsAre("a -> b: 1 retransmits", "b -> c: 127 retransmits"));
}

TEST(Flows, TheTailOfASteadyTotalIsThatTotal) {
  TestCluster cluster(healthy_hosts(3));
  steady_ring(cluster);
  const auto figures = analysis::summarize(cluster.run).cases.front().figures.value();
  EXPECT_NEAR(figures.p99, 36, 1);
  EXPECT_NEAR(figures.worst, 36, 1);
}

TEST(Flows, AStallIsNotCountedTwiceInTheTail) {
  TestCluster cluster(healthy_hosts(3));
  auto& timing = *steady_ring(cluster).timing;
  // Nine operations of 0.5 and one of 5.5 average 1, so the slowest has 1 / 5.5 of the rate.
  for (auto& flow : timing.flows) {
    flow.single_operations = {};
    for (int i = 0; i < 10; ++i)
      flow.single_operations.add((i == 0 ? 5.5 : 0.5) * 3 * timing.samples.front());
  }
  EXPECT_NEAR(analysis::summarize(cluster.run).cases.front().figures->worst, 36 / 5.5, 0.2);
}

TEST(Flows, GpusSideBySideHaveNoArrow) {
  const auto name_in = [](const std::string& test) {
    return describe_gpus(plan_of(test).cases.front());
  };
  EXPECT_EQ(name_in("benchmark: memcpy, gpus: {ids: [0, 1]}"), "GPUs 0-1");
  EXPECT_EQ(name_in("benchmark: peer, size: 1MiB"), "GPU0->GPU1");
}

TEST(LostLines, LeaveAFaultOfTheFabricInDoubt) {
  TestCluster cluster(healthy_hosts(5));
  cluster.measure("benchmark: bw, pattern: all-pairs, ranks: 1", [](const Case& each) {
    return hosts_of(each) == Words{"a", "c"} ? 5 : 12;
  });
  auto summary = analysis::summarize(cluster.run);
  EXPECT_EQ(analysis::judge(summary).state, analysis::State::faulty);
  summary.complete = false;
  summary.warnings = {"line 7 is left out", "line 8 is left out"};
  summary.lost_lines = 2;
  const report::Answer verdict(analysis::judge(summary));
  EXPECT_EQ(verdict.state, analysis::State::inconclusive);
  EXPECT_THAT(verdict.faults.back().evidence, HasSubstr("line 7"));
}

TEST(ChosenGpus, AreTheEndsOfAPair) {
  EXPECT_THAT(series_of(plan_of("benchmark: bw, from_gpu: 3, to_gpu: [1, 3]")),
              ElementsAre("bw D-D over auto, fixture GPU3 -> fixture GPU1"));
  EXPECT_THAT(series_of(plan_of("benchmark: bw, to_gpu: 0")),
              ElementsAre("bw D-D over auto, fixture GPU1 -> fixture GPU0"));
  EXPECT_THAT(series_of(plan_of("benchmark: bw, from_gpu: 2, to_gpu: 2", hosts(2))),
              ElementsAre("bw D-D over auto, a GPU2 -> b GPU2"));
  const auto absent = plan_of("benchmark: bw, from_gpu: 9");
  EXPECT_THAT(absent.cases, IsEmpty());
  EXPECT_THAT(absent.skipped.at(0).reason.text, HasSubstr("has no GPU9"));
  EXPECT_THAT(refusal([] { plan_of("benchmark: bw, pattern: ring, to_gpu: 1"); }),
              HasSubstr("needs the pattern"));
}

TEST(ChosenGpus, EveryTwoOfAHostShareOneLaunch) {
  const auto plan = plan_of("benchmark: [bw, latency], pattern: gpu-pairs", hosts(2));
  EXPECT_THAT(plan.cases, SizeIs(2 * 2 * 12));
  EXPECT_THAT(plan::group_launches(plan, {}), SizeIs(2));
}

}  // namespace
}  // namespace gpupath

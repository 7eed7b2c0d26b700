#include "analysis/figures/contention.hpp"

#include "support.hpp"

namespace gpupath::analysis {
namespace {

using GbPerSecond = std::function<double(const std::vector<unsigned>& gpus, unsigned gpu)>;

/// One second of copies of 1 GB on the fixture, where GPUs 2 and 3 share a switch.
Summary measured(const std::string& sets, const GbPerSecond& rate) {
  const auto plan = plan_of("benchmark: memcpy, direction: h2d, size: 1GB, gpus: " + sets);
  HeldRun run;
  run.info.cluster = plan.cluster;
  for (const auto& subject : plan.cases) {
    Timing timing;
    timing.bytes_per_operation = subject.size;
    timing.total = Seconds{1};
    const auto gpus = gpus_of(subject);
    for (std::size_t role = 0; role < gpus.size(); ++role) {
      auto& flow =
          timing.flows.emplace_back(FlowTiming{std::to_string(role), role, rate(gpus, gpus[role])});
      flow.single_operations.add(timing.total / flow.operations);
      timing.single_operations.merge(flow.single_operations);
      timing.operations += flow.operations;
    }
    timing.samples = {timing.total / timing.operations};
    run.measurements.push_back({.subject = subject, .timing = timing});
  }
  return summarize(run);
}

GbPerSecond halved_in(const GpuGroups& pairs) {
  return
      [=](auto& gpus, unsigned /*gpu*/) { return std::ranges::count(pairs, gpus) > 0 ? 10 : 20; };
}

TEST(Sharing, IsRecoveredFromPairsAndSetBesideTheTopology) {
  const auto summary = measured("[each, pairs]", halved_in({{0, 1}, {2, 3}}));
  const auto sharing = sharing_groups(summary).at(0);
  EXPECT_EQ(sharing.measured, (GpuGroups{{0, 1}, {2, 3}}));
  EXPECT_EQ(sharing.by_topology, (GpuGroups{{0}, {1}, {2, 3}}));
  EXPECT_TRUE(sharing.consistent);
}

TEST(Sharing, AChainOfPairsIsNotReportedAsOneLink) {
  const auto summary = measured("[each, pairs]", halved_in({{0, 1}, {1, 2}}));
  EXPECT_FALSE(sharing_groups(summary).at(0).consistent);
}

TEST(Sharing, AGpuThatIsSlowOnItsOwnSharesNothing) {
  const auto summary =
      measured("[each, pairs]", [](auto&, unsigned gpu) { return gpu == 1 ? 3 : 20; });
  EXPECT_THAT(sharing_groups(summary).at(0).measured, SizeIs(4));
}

TEST(Sharing, IsNotGuessedWithoutEveryPair) {
  EXPECT_THAT(sharing_groups(measured("[each, sweep]", halved_in({{0, 1}}))), IsEmpty());
}

TEST(Contention, GivesEachGpusSlowdownAndTheFairness) {
  const auto summary = measured("[each, {ids: [0, 1]}]", [](auto& gpus, unsigned gpu) {
    return gpus.size() == 1 ? 20 : gpu == 0 ? 5 : 10;
  });
  EXPECT_THAT(slowdowns(summary.cases.back()),
              ElementsAre(DoubleNear(4, 1e-9), DoubleNear(2, 1e-9)));
  EXPECT_DOUBLE_EQ(fairness({5, 10}), 0.9);
}

}  // namespace
}  // namespace gpupath::analysis

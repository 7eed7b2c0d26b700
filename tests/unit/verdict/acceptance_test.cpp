
#include "analysis/verdict/verdict.hpp"
#include "cli/learning.hpp"
#include "test_cluster.hpp"

namespace gpupath {
namespace {

struct Trial : TestCluster {
  explicit Trial(int host_count = 2) : TestCluster(healthy_hosts(host_count)) {
    run.info.expect.emplace();
  }

  [[nodiscard]] Words unmet() const {
    Words all;
    for (const auto& check : verdict().checks)
      all.insert(all.end(), check.unmet.begin(), check.unmet.end());
    return all;
  }
};

Words unmet_at(
    const std::string& test, double figure,
    const std::function<void(Measurement&)>& change = [](auto&) {}) {
  Trial trial;
  change(trial.measure("size: 4MiB, " + test, figure).front());
  return trial.unmet();
}

TEST(Expectations, HoldAFigureToItsLimit) {
  EXPECT_THAT(unmet_at("benchmark: bw, expect: {min_bandwidth: 80Gb/s}", 10.01), IsEmpty());
  EXPECT_THAT(unmet_at("benchmark: bw, expect: {min_bandwidth: 80Gb/s}", 9.99),
              ElementsAre("9.990 GB/s, under 10"));
  EXPECT_THAT(unmet_at("benchmark: latency, expect: {max_latency: 2us}", 1.9), IsEmpty());
  EXPECT_THAT(unmet_at("benchmark: latency, expect: {max_latency: 2us}", 2.1),
              ElementsAre("2.100 us, over 2"));
  // RoCE at 100 Gb/s carries 12.5 * 4096 / 4178 = 12.25 GB/s.
  EXPECT_THAT(unmet_at("benchmark: bw, expect: {min_share_of_ceiling: 90%}", 11.1), IsEmpty());
  EXPECT_THAT(unmet_at("benchmark: bw, expect: {min_share_of_ceiling: 90%}", 11),
              ElementsAre("89.8% of its ceiling, under 90%"));
  EXPECT_THAT(unmet_at("benchmark: bw, expect: {min_share_of_ceiling: 90%}", 20),
              ElementsAre(HasSubstr("cannot be")));
}

TEST(Expectations, AreFailedByWhatWasSkippedOrIsUnknown) {
  EXPECT_THAT(unmet_at("benchmark: bw, expect: {min_bandwidth: 1MB/s}", 1,
                       [](auto& it) { fail(it, Status::skipped, "no NIC"); }),
              ElementsAre("skipped: no NIC"));
  EXPECT_THAT(unmet_at("benchmark: bw, scope: intra-node, expect: {min_share_of_ceiling: 1%}", 5),
              Contains("its ceiling is unknown"));
  EXPECT_THAT(
      unmet_at("benchmark: bw, expect: {path: rdma}", 5, [](auto& it) { it.paths.clear(); }),
      ElementsAre("its path is unknown, not rdma"));
  EXPECT_THAT(unmet_at("benchmark: bw, expect: {no_new_errors: true}", 5),
              ElementsAre(HasSubstr("errors are unknown")));
}

TEST(Expectations, HoldThePathAndTheErrorCounters) {
  const std::string gdr = "benchmark: bw, memory: D-D, expect: {path: GDR}";
  EXPECT_THAT(unmet_at(gdr, 5), IsEmpty());
  EXPECT_THAT(unmet_at(gdr, 5, [](auto& it) { it.paths[0].receiver = Path::staged; }),
              ElementsAre("its path is staged, not gdr"));
  const auto with = [](const Counts& counts) {
    return unmet_at("benchmark: bw, expect: {no_new_errors: yes}", 5,
                    [&](auto& it) { it.placements[0].counters["mlx5_0:1"] = counts; });
  };
  EXPECT_THAT(with({{Counter::drops, 0}, {Counter::pauses, 7}}), IsEmpty());
  EXPECT_THAT(with({{Counter::drops, 3}}), ElementsAre("3 drops"));
}

TEST(Expectations, OnErrorsQuoteThePairWithMostAndAreKeptInLearntLimits) {
  TestCluster cluster(healthy_hosts(4));
  auto pairs = cluster.measure(
      "benchmark: bw, pattern: all-pairs, ranks: 1, size: 1MiB, expect: {no_new_errors: true}",
      11.8);
  for (auto& each : pairs) {
    const auto& ends = each.subject.participants;
    const auto rank_of = [&](std::size_t role) {
      return cluster.run.info.cluster.ranks[ends[role].rank].node;
    };
    const std::uint64_t drops = rank_of(0) == 0 && rank_of(1) == 1 ? 1 : 0;
    each.placements[0].counters["mlx5_0:1"] = {
        {Counter::drops, rank_of(0) == 2 && rank_of(1) == 3 ? 822 : drops}};
  }
  EXPECT_THAT(cluster.verdict().faults.at(0).evidence, HasSubstr("822"));
  EXPECT_THAT(cli::learn_expectations(analysis::summarize(cluster.run)),
              HasSubstr("no_new_errors: true"));
}

TEST(Expectations, HoldTheInventoryAndTheWholeRun) {
  Trial trial;
  trial.run.info.expect =
      config_from(
          "{expect: {gpus: 2, gpu_link_width: x16, nic_link_width: 16}, tests: {benchmark: bw}}")
          .expect;
  EXPECT_THAT(trial.unmet(), IsEmpty());
  trial.node(0).gpus[1].unusable = "fell off the bus";
  function_of(trial.node(1), trial.node(1).nics[0].pci.bus_id).trained = PcieLink{4, 8};
  function_of(trial.node(1), trial.node(1).gpus[0].pci.bus_id).trained.reset();
  trial.run.info.unanswered = {{"c", "no route"}};
  trial.run.info.planned = 5;
  EXPECT_THAT(trial.unmet(),
              ElementsAre("1 working, not 2", "GPU0 has an unknown width", "mlx5_0 is x8, not x16",
                          "it could not be probed", "it holds only 0 of 5 measurements"));
  EXPECT_THAT(trial.drained(), ElementsAre("a", "b"));
}

TEST(Expectations, OfTwoTestsBothHoldForTheCaseThatTheyShare) {
  const auto plan = plan_of(
      "size: 1, benchmark: bw}, {size: 1, benchmark: bw, expect: {min_bandwidth: 2GB/s}}, "
      "{size: 1, benchmark: [bw, latency], expect: {min_bandwidth: 1GB/s, max_latency: 1ms}");
  ASSERT_THAT(series_of(plan), SizeIs(2));
  EXPECT_EQ(plan.cases[0].expect->min_bandwidth->bytes_per_second, 2e9);
  EXPECT_FALSE(plan.cases[0].expect->max_latency);
  EXPECT_FALSE(plan.cases[1].expect->min_bandwidth);
}

TEST(Expectations, ThatCouldNeverBeCheckedAreRefused) {
  const auto refused = [](const std::string& test) { return refusal([&] { plan_of(test); }); };
  EXPECT_THAT(refused("benchmark: bw, expect: {max_latency: 1us}"),
              HasSubstr("needs a test that measures latency"));
  EXPECT_THAT(refused("benchmark: memcpy, expect: {path: gdr}"),
              HasSubstr("needs a test that sends messages"));
  EXPECT_THAT(refused("benchmark: bw, expect: {}"), HasSubstr("expects nothing"));
  EXPECT_THAT(refused("benchmark: bw, expect: {min_bandwidth: 10gb/s}"),
              HasSubstr("bytes like 20GB/s, or bits"));
  EXPECT_THAT(refused("benchmark: bw, expect: {min_bandwidth: 10}"), HasSubstr("not a bandwidth"));
  EXPECT_THAT(refusal([] { config_from("{expect: {path: gdr}, tests: {benchmark: bw}}"); }),
              HasSubstr("belongs in the 'expect' of a test"));
  EXPECT_TRUE(
      config_from("tests: {benchmark: bw}", {"expect.min_bandwidth=1GB/s"}).tests[0].expect);
}

Words drained_among(int host_count, const std::string& pattern,
                    const std::function<bool(const Case&)>& is_slow) {
  Trial trial(host_count);
  trial.measure("benchmark: bw, size: 1MiB, expect: {min_bandwidth: 5GB/s}, pattern: " + pattern,
                [&](const Case& subject) { return is_slow(subject) ? 1 : 10; });
  EXPECT_THAT(trial.unmet(), Not(IsEmpty()));
  return trial.drained();
}

TEST(DrainList, NamesTheHostsThatFailWithMostPartnersAndNoOthers) {
  const auto touches = [](const std::string& names) {
    return [=](const Case& it) {
      return contains(names, it.participants[0].host) || contains(names, it.participants[1].host);
    };
  };
  EXPECT_THAT(drained_among(4, "all-pairs", touches("c")), ElementsAre("c"));
  EXPECT_THAT(drained_among(4, "all-pairs", touches("bc")), ElementsAre("b", "c"));
  EXPECT_THAT(
      drained_among(3, "all-pairs", [](auto& it) { return it.participants[1].host == "b"; }),
      ElementsAre("b"));
  // All pairs of this test start at a, so none has a second partner that is known to work.
  EXPECT_THAT(drained_among(4, "pair", touches("a")), IsEmpty());
  EXPECT_THAT(drained_among(4, "pair", touches("d")), IsEmpty());
  EXPECT_THAT(drained_among(2, "pair", touches("b")), IsEmpty());
  EXPECT_THAT(drained_among(4, "all-pairs",
                            [](auto& it) {
                              return hosts_of(it) == Words{"a", "b"};
                            }),
              IsEmpty());
}

TEST(DrainList, SparesAPairThatWasSlowOnlyBesideOthers) {
  Trial trial(4);
  trial.measure("benchmark: bw, size: 1MiB, expect: {min_bandwidth: 5GB/s}, pattern: all-pairs",
                [](const Case& subject) { return is_retest(subject) ? 10 : 1; });
  EXPECT_THAT(trial.unmet(), IsEmpty());
}

}  // namespace
}  // namespace gpupath

#include "report/formats/formats.hpp"
#include "report/formats/run_report.hpp"
#include "test_cluster.hpp"

namespace gpupath {
namespace {

Node cpu_node(const std::string& name) {
  auto node = healthy(name);
  node.gpus.clear();
  node.cuda_driver.reset();
  node.cuda_problem = "no NVIDIA driver";
  return node;
}

/// Of a run that measured host memory between three hosts, and skipped the last one's GPU.
analysis::State state_with_a_gpu_skipped(const std::string& config, const Node& last) {
  TestCluster cluster({cpu_node("a"), cpu_node("b"), last});
  cluster.run.info.name = config;
  cluster.measure("benchmark: bw, pattern: all-pairs, size: 4MiB", 11.9);
  for (const auto& each :
       plan::make_plan(config_from("tests: [{benchmark: memcpy}]"), cluster.run.info.cluster)
           .skipped)
    cluster.run.measurements.push_back(
        {.subject = each.subject, .status = Status::skipped, .reason = each.reason});
  return cluster.verdict().state;
}

TEST(CpuNode, OnlyASurveyOfHostsWithoutADeviceOrADriverNeedsNoGpu) {
  using analysis::State;
  auto lost_its_gpus = cpu_node("c");
  lost_its_gpus.cuda_driver = "12.9";
  EXPECT_EQ(state_with_a_gpu_skipped("survey", cpu_node("c")), State::healthy);
  EXPECT_EQ(state_with_a_gpu_skipped("survey", lost_its_gpus), State::inconclusive);
  EXPECT_EQ(state_with_a_gpu_skipped("gpus", cpu_node("c")), State::inconclusive);
}

constexpr const char* one_case = "benchmark: bw, size: 4MiB";

TEST(Intervals, OnlyThoseOverLaunchesArePrinted) {
  TestCluster cluster;
  const auto table = [&] {
    std::ostringstream text;
    (void)report::formats.front().print(text, cluster.run, {});
    return text.str();
  };
  cluster.measure(one_case, 11.9);
  EXPECT_FALSE(contains(table(), "95% interval"));
  cluster.measure(one_case, 11.8).front().repeat = 1;
  EXPECT_TRUE(contains(table(), "95% interval"));
}

TEST(Report, BothSidesOfAComparisonHaveOneScale) {
  std::vector<compare::Side> sides;
  for (const double figure : {12.0, 6.0}) {
    TestCluster cluster;
    cluster.measure(one_case, figure);
    sides.push_back({std::to_string(figure), {analysis::summarize(cluster.run)}});
  }
  std::vector<double> shares;
  for (const auto& block : report::report_on(sides, {{}, false}).blocks) {
    const auto* const table = std::get_if<report::TextTable>(&block);
    if (table != nullptr && table->best())
      shares.push_back(table->share_of({report::TextTable::Level::Kind::bar, 6}));
  }
  EXPECT_THAT(shares,
              testing::ElementsAre(testing::DoubleNear(0.5, 1e-6), testing::DoubleNear(0.5, 1e-6)));
}

TEST(Doctor, LabelsSimulatedGpusThoughItMeasuresNothing) {
  TestCluster cluster;
  const auto is_labelled = [&] {
    const auto summary = analysis::summarize(cluster.run);
    return report::Answer(analysis::judge(summary)).simulated;
  };
  EXPECT_FALSE(is_labelled());
  cluster.node().gpus[0].name = "Simulated GPU";
  EXPECT_TRUE(is_labelled());
}

}  // namespace
}  // namespace gpupath

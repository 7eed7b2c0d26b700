#include "cli/inputs.hpp"
#include "plan/launches.hpp"
#include "plan/planner.hpp"
#include "support.hpp"
#include "test_cluster.hpp"
#include "topology/placement.hpp"

namespace gpupath {
namespace {

Environment settings_for(RequestedPath path, bool gpu_memory, const Environment& ambient = {},
                         const Environment& own = {}) {
  const auto node = two_socket();
  return fabric::settings({"t", path, {.env = own}},
                          {node, topology::place_ranks(node, 4)[2], gpu_memory}, ambient);
}

TEST(Plan, IsTheProductOfTheAxes) {
  const auto plan =
      plan::make_plan(config_from("tests: [{benchmark: [bw, latency], memory: [D-D, D-H, "
                                  "H-H], transport: [shm, tcp], size: [1, 2, 2, 4]}]"),
                      topology::place_cluster({two_socket()}));
  EXPECT_THAT(plan.cases, SizeIs(2 * 3 * 2 * 3));
}

TEST(Plan, MeasuresFromTheFirstHostToEveryOther) {
  EXPECT_THAT(
      series_of(plan_of("benchmark: bw", {two_socket("a"), two_socket("b"), two_socket("c")})),
      ElementsAre("bw H-H over auto, a rank 0 -> b rank 4",
                  "bw H-H over auto, a rank 0 -> c rank 8"));
}

TEST(Plan, PutsDeviceMemoryOnTheOnlyHostWithAGpu) {
  const auto plan =
      plan_of("benchmark: bw, memory: [D-H, H-D, D-D]", {without_devices("a"), two_socket("b")});
  EXPECT_THAT(series_of(plan), ElementsAre("bw D-H over auto, b GPU0 -> a rank 0",
                                           "bw H-D over auto, a rank 0 -> b GPU0"));
  EXPECT_EQ(plan.skipped.at(0).reason.text, "no usable GPU on a");
}

TEST(Plan, NeverTurnsNamedHostsAround) {
  const auto plan =
      plan_of("benchmark: bw, memory: D-H, from: a", {without_devices("a"), two_socket("b")});
  EXPECT_THAT(plan.cases, IsEmpty());
  EXPECT_THAT(refusal([] { plan_of("benchmark: bw, to: nod1", {two_socket("node1")}); }),
              HasSubstr("did you mean 'node1'"));
}

TEST(Plan, SkipsWhatTheMachineCannotDoWithTheReason) {
  const auto reason = [](const std::string& test, std::vector<Node> nodes) {
    return plan_of(test, std::move(nodes)).skipped.at(0).reason.text;
  };
  EXPECT_THAT(reason("benchmark: bw, transport: gdr", {two_socket("a"), without_devices("b")}),
              HasSubstr("b has no verbs device"));
  EXPECT_THAT(reason("benchmark: bw, scope: inter-node", {two_socket()}),
              HasSubstr("needs two hosts"));
  EXPECT_THAT(reason("benchmark: bw, transport: shm, scope: inter-node",
                     {two_socket("a"), two_socket("b")}),
              HasSubstr("only inside a node"));
  EXPECT_THAT(reason("benchmark: memcpy, gpus: {ids: [0, 7]}", {two_socket()}),
              HasSubstr("has no GPU7"));
}

TEST(CaseIds, AreStable) {
  EXPECT_EQ(
      case_id(plan_of("benchmark: bw, memory: D-H, buffers: single, window: 8", {two_socket("a")})
                  .cases.at(0)),
      "bw/D-H/auto/intra-node/window=8/a:0:gpu0/a:1/1");
}

TEST(Launches, AreOneForEachTransportAndOpenGpusOnBothSidesOrOnNeither) {
  const auto launches_for = [](const std::string& memory) {
    return plan::group_launches(
        plan_of("benchmark: [bw, latency], transport: [shm, tcp], memory: " + memory,
                {two_socket()}),
        {});
  };
  const auto launches = launches_for("[D-H, H-H]");
  ASSERT_THAT(launches, SizeIs(2));
  EXPECT_THAT(launches[1].cases, SizeIs(4));
  EXPECT_EQ(launches[1].setups[0].gpu, "0000:11:00.0");
  EXPECT_TRUE(launches[1].setups[1].gpu);
  EXPECT_THAT(launches_for("H-H").at(0).setups,
              Each(testing::Field(&RankSetup::gpu, std::nullopt)));
}

TEST(Launches, AnOutlineTellsThemApartAsTheWholePlanDoes) {
  std::vector<Node> nodes(100, two_socket());
  for (std::size_t i = 0; i < nodes.size(); ++i) nodes[i].name = "n" + std::to_string(i);
  const auto plan =
      plan_of("benchmark: bw, pattern: bisection, memory: [H-D, D-H, D-D], transport: gdr", nodes);
  auto emptied = plan;
  const auto outline = plan::outline_launches(emptied, {});
  const auto whole = plan::group_launches(plan, {});
  ASSERT_THAT(whole, SizeIs(3));
  ASSERT_THAT(outline, SizeIs(3));
  EXPECT_EQ(outline[0].ranks, whole[0].ranks);
  EXPECT_LT(outline[0].setups.size(), whole[0].setups.size());
}

TEST(Launches, OneIncludesAnotherOnlyIfItsRanksWereStartedAlike) {
  const auto whole = plan::group_launches(plan_of("benchmark: bw, transport: tcp"), {}).at(0);
  auto part = whole;
  part.ranks.pop_back();
  part.setups.pop_back();
  EXPECT_TRUE(plan::includes(whole, part));
  EXPECT_FALSE(plan::includes(part, whole));
  part.setups.front().env["UCX_NET_DEVICES"] = "eth7";
  EXPECT_FALSE(plan::includes(whole, part));
}

TEST(Sampling, IsShortOnlyBetweenCpusOfOneHostAndUnlessTheConfigSetsIt) {
  const auto time_of = [](const std::string& keys, std::vector<Node> nodes = {two_socket()}) {
    return plan_of("benchmark: bw" + keys, std::move(nodes)).cases.at(0).sampling.max_time;
  };
  EXPECT_EQ(time_of(""), Seconds{0.004});
  EXPECT_EQ(time_of(", size: 1MiB"), Seconds{0.02});
  EXPECT_EQ(time_of(", transport: tcp"), Seconds{0.02});
  EXPECT_EQ(time_of(", memory: D-H"), Seconds{0.05});
  EXPECT_EQ(time_of(", scope: inter-node", {two_socket("a"), two_socket("b")}), Seconds{0.05});
  EXPECT_EQ(time_of(", sampling: {precision: 0.1%}"), Seconds{0.05});
  EXPECT_EQ(time_of(", duration: 2s"), Seconds{2});
}

TEST(Launches, DemandGdrOnlyOfRanksThatHoldDeviceMemory) {
  const auto launch = plan::group_launches(plan_of("benchmark: bw, memory: D-H, transport: gdr",
                                                   {two_socket("a"), two_socket("b")}),
                                           {})
                          .at(0);
  EXPECT_THAT(launch.setups[0].env, Contains(Pair("UCX_IB_GPU_DIRECT_RDMA", "yes")));
  EXPECT_THAT(launch.setups[1].env, Not(Contains(Key("UCX_IB_GPU_DIRECT_RDMA"))));
}

TEST(Settings, ForceUcxAndNameTheNearestNic) {
  EXPECT_THAT(
      settings_for(RequestedPath::rdma, false),
      AllOf(Contains(Pair("OMPI_MCA_pml", "ucx")), Contains(Pair("UCX_NET_DEVICES", "mlx5_3:1")),
            Contains(Pair("UCX_TLS", "^tcp,sm,cuda_ipc"))));
  EXPECT_THAT(settings_for(RequestedPath::tcp, true), Not(Contains(Key("UCX_NET_DEVICES"))));
  EXPECT_THAT(settings_for(RequestedPath::staged, true),
              Contains(Pair("UCX_IB_GPU_DIRECT_RDMA", "no")));
}

TEST(Settings, ThePathOverridesTheShellAndATransportsEnvOverridesBoth) {
  const auto env =
      settings_for(RequestedPath::gdr, true, {{"UCX_TLS", "tcp"}, {"UCX_NET_DEVICES", "mlx5_0:1"}},
                   {{"UCX_RNDV_SCHEME", "put_zcopy"}});
  EXPECT_EQ(env.at("UCX_TLS"), "^tcp,sm,cuda_ipc");
  EXPECT_EQ(env.at("UCX_NET_DEVICES"), "mlx5_0:1");
  EXPECT_EQ(env.at("UCX_RNDV_SCHEME"), "put_zcopy");
}

TEST(Plan, ImaginedNodesKeepOneListOfDevicesBetweenThem) {
  const auto nodes = cli::imagine_cluster(healthy(), 3, {}).nodes;
  const auto plan = plan_of("benchmark: bw, pattern: ring", nodes);
  const auto& first = plan.cluster.nodes.at(0);
  const auto& last = plan.cluster.nodes.at(2);
  ASSERT_THAT(last.nics.all(), Not(IsEmpty()));
  EXPECT_EQ(&first.nics.all(), &last.nics.all());
  EXPECT_EQ(&first.gpus.all(), &last.gpus.all());
  EXPECT_EQ(&first.pci.all(), &last.pci.all());
}

}  // namespace
}  // namespace gpupath

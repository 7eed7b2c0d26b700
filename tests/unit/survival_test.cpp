#include "launch/preflight.hpp"
#include "model/json/serialization.hpp"
#include "model/start_orders.hpp"
#include "plan/changes.hpp"
#include "plan/launches.hpp"
#include "plan/run_time.hpp"
#include "run/attempt.hpp"
#include "store/results_directory.hpp"
#include "support.hpp"

namespace gpupath::launch {
namespace {

Case another_case() {
  return plan_of("benchmark: bw, from: d, to: e", hosts(5)).cases.at(0);
}

TEST(Preflight, NamesEachHostThatDiffersOrCannotRun) {
  std::vector<Answer<Node>> answers;
  for (auto& node : hosts(5)) {
    node.software = {{"build", "1"}, {"mpi", "5.0"}, {"ucx", "1.20"}};
    answers.push_back({node, "", ""});
  }
  answers[0].record->software["ucx"] = "1.13";
  answers[1].record->software["build"] = "2";
  answers[2].record->memlock = Bytes{65536};
  answers[3].record->software[rank_problem] = "libmpi.so.40: cannot open";
  answers[4] = {std::nullopt, "No route to host", "ssh e"};
  const auto result = check_hosts({"a", "b", "c", "d", "e"}, answers);
  EXPECT_THAT(result.unusable, ElementsAre(Key("d"), Key("e")));
  EXPECT_THAT(
      result.findings,
      ElementsAre("cannot start gpupath-rank on d: libmpi.so.40: cannot open",
                  "cannot probe e: No route to host", StartsWith("b: a different gpupath binary"),
                  "a: a different UCX (1.13) from that of b, c (1.20)",
                  StartsWith("c: the memlock limit is 64 KiB")));
}

TEST(Resume, NamesWhatChanged) {
  const auto before = plan_of("benchmark: bw, size: [1, 2]");
  const auto change = [&](const std::string& test) {
    return plan::plan_change(before, plan_of(test));
  };
  EXPECT_EQ(change("benchmark: bw, size: [2, 1B]"), "");
  EXPECT_THAT(change("benchmark: bw, size: [1, 2, 3]"),
              AllOf(StartsWith("it now has"), HasSubstr("3 B")));
  EXPECT_THAT(change("benchmark: bw, size: 1"), StartsWith("it no longer has"));
  EXPECT_THAT(change("benchmark: bw, size: [1, 2], duration: 1s"), StartsWith("the sampling of"));
  auto other = before.cluster;
  other.ranks[1].gpu.reset();
  EXPECT_THAT(plan::cluster_change(before.cluster, other),
              HasSubstr("the GPU of its rank 1 changed from 0000:21:00.0 to none"));
}

TEST(Resume, MendsTheLastLineAndAdmitsOneWriter) {
  const TemporaryDirectory directory;
  for (const auto& [cut, lines] : {std::pair{1U, 8U}, {20U, 7U}}) {
    const auto run = directory / std::to_string(cut);
    std::filesystem::copy(FIXTURES "/format-1", run);
    std::filesystem::resize_file(run / "measurements.jsonl",
                                 std::filesystem::file_size(run / "measurements.jsonl") - cut);
    auto writer = store::ResultsWriter::reopen(run);
    EXPECT_THAT(refusal([&] { store::ResultsWriter::reopen(run); }),
                HasSubstr("another gpupath is writing"));
    writer->append(measured_at(another_case(), 1));
    std::size_t count = 0;
    EXPECT_THAT(store::read_run(run).read([&](auto repeats) { count += repeats.size(); }),
                IsEmpty());
    EXPECT_EQ(count, lines + 1);
  }
}

TEST(Scale, AcceptanceOf64NodesOfEightGpusFitsInAnHour) {
  auto node = two_socket();
  const auto four = node.gpus;
  node.gpus.own().insert(node.gpus.end(), four.begin(), four.end());
  node.nics.own().assign(8, node.nics[0]);
  for (std::size_t i = 0; i < 8; ++i) node.nics[i].name = "mlx5_" + std::to_string(i);
  std::vector<Node> nodes(64, node);
  for (std::size_t i = 0; i < nodes.size(); ++i) nodes[i].name += std::to_string(i);
  const auto text =
      read_text_file(FIXTURES "/../../configs/acceptance.yaml", "config", Bytes{1U << 20U});
  const auto plan = plan::make_plan(config_from(text), topology::place_cluster(nodes));
  EXPECT_THAT(plan.all_pairs_tests, SizeIs(16));
  EXPECT_LT(plan::estimate_time(plan, plan::group_launches(plan, {})), std::chrono::minutes{55});
}

TEST(Scale, LikeHostsShareOneTopologyAndOneSetOfOrders) {
  auto nodes = hosts(26);
  nodes[7].gpus.own().pop_back();
  const auto plan = plan_of("benchmark: bw, pattern: ring", nodes);
  RunInfo info;
  info.cluster = plan.cluster;
  const auto text = encode(info);
  EXPECT_EQ(std::ranges::count(split(text, '"'), "cpu_model"), 2);
  EXPECT_THAT(decode<RunInfo>(text).cluster.nodes[7].gpus, SizeIs(3));

  const auto launch = plan::group_launches(plan, {}).at(0);
  const auto orders = orders_in(as_variables(orders_for(launch, plan.cluster)));
  EXPECT_THAT(orders.kinds, SizeIs(2));
  for (std::size_t rank = 0; rank < launch.ranks.size(); ++rank)
    EXPECT_EQ(orders.setup_of(rank, {}), launch.setups[rank]);
}

/// Checks that each rank gets its own setup back.
Environment variables_for(std::size_t count, const std::function<void(Node&)>& change) {
  std::vector<Node> nodes(count, hosts(1).front());
  for (std::size_t i = 0; i < count; ++i) {
    nodes[i].name = fmt::format("host{:05}", i);
    change(nodes[i]);
  }
  const auto plan = plan_of("benchmark: bw, pattern: all-pairs", nodes);
  const auto launch = plan::group_launches(plan, {}).at(0);
  auto variables = as_variables(orders_for(launch, plan.cluster));
  const auto orders = orders_in(variables);
  for (std::size_t rank = 0; rank < launch.ranks.size(); ++rank) {
    const auto& node = nodes[plan.cluster.ranks[launch.ranks[rank]].node];
    EXPECT_EQ(orders.setup_of(rank, node.interfaces), launch.setups[rank]);
  }
  return variables;
}

TEST(Scale, InterfacesWithNamesOfTheirOwnAddNothingToTheOrders) {
  const auto add_interface = [](Node& node) { node.interfaces = {"enx" + node.name, "lo"}; };
  const auto few = variables_for(100, add_interface).at("GPUPATH_SETUPS");
  EXPECT_THAT(variables_for(999, add_interface), ElementsAre(Pair(testing::_, SizeIs(few.size()))));
}

TEST(Scale, TheOrdersOfHostsThatAllDifferStayWithinLinuxsLimit) {
  const auto variables = variables_for(999, [](Node& node) {
    for (auto& nic : node.nics) nic.name += node.name;
  });
  EXPECT_THAT(variables, AllOf(SizeIs(testing::Gt(1)),
                               Each(Pair(testing::_, SizeIs(testing::Lt(128 << 10))))));
}

}  // namespace
}  // namespace gpupath::launch

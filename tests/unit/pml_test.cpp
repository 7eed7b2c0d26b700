// The lines of Open MPI here are in the layouts of 4.1 and 5.0; those of EFA follow its source.
#include "fabric/observation.hpp"
#include "fabric/variables.hpp"
#include "plan/health_plan.hpp"
#include "plan/launches.hpp"
#include "support.hpp"

namespace gpupath::fabric {
namespace {

std::vector<Node> aws_hosts() {
  auto nodes = hosts(3);
  for (auto& node : nodes) {
    for (auto& nic : node.nics) nic.model = "1d0f:efa1";
  }
  return nodes;
}

Environment first_settings(const std::string& test, std::vector<Node> nodes,
                           const Environment& shell = {}) {
  return plan::group_launches(plan_of(test, std::move(nodes)), shell).at(0).setups.at(0).env;
}

TEST(Pml, IsUcxUnlessOpenMpiLacksItOrEfaJoinsTheHosts) {
  const auto pml_of = [](const std::string& test, std::vector<Node> nodes) {
    return first_settings("benchmark: bw, " + test, std::move(nodes), {{"OMPI_MCA_pml", "^ucx"}})
        .at("OMPI_MCA_pml");
  };
  EXPECT_EQ(pml_of("scope: inter-node", hosts(2)), "ucx");
  EXPECT_EQ(pml_of("scope: inter-node", aws_hosts()), "cm");
  EXPECT_EQ(pml_of("scope: intra-node", aws_hosts()), "ucx");
  auto nodes = hosts(2);
  for (auto& node : nodes) node.missing_pmls = {Pml::ucx};
  EXPECT_EQ(pml_of("scope: inter-node", nodes), "ob1");
  EXPECT_EQ(pml_of("scope: inter-node, transport: rdma", nodes), "cm");
}

TEST(Pml, AHostThatHasLostItsEfasIsLeftOutAndChoosesNoOther) {
  auto nodes = aws_hosts();
  nodes[1].nics.clear();
  const auto plan = plan_of("benchmark: bw, pattern: all-pairs", nodes);
  EXPECT_EQ(plan.skipped.at(0).reason.host, nodes[1].name);
  const auto launch = plan::group_launches(plan, {}).at(0);
  EXPECT_THAT(launch.setups, SizeIs(2));
  EXPECT_THAT(devices_in(launch.setups[0].env), ElementsAre(StartsWith("mlx5_")));
}

TEST(Pml, AnEfaHasNoLoopback) {
  const auto loopbacks = [](Node node) {
    const Words visible{node.gpus.at(0).pci.bus_id};
    const auto plan = plan::health_plan(topology::place_cluster({std::move(node)}), visible);
    return std::ranges::count_if(plan.cases, [](const Case& each) { return !!each.messages(); });
  };
  EXPECT_GT(loopbacks(hosts(1).front()), 0);
  EXPECT_EQ(loopbacks(aws_hosts().front()), 0);
}

TEST(Pml, HcollStartsOnlyWhereMpisCollectivesAreMeasured) {
  const auto* const name = "OMPI_MCA_coll_hcoll_enable";
  EXPECT_THAT(first_settings("benchmark: bw", hosts(2)), Contains(Pair(name, "0")));
  EXPECT_THAT(first_settings("benchmark: allreduce, library: mpi, size: 1MiB", hosts(2)),
              Not(Contains(Key(name))));
}

TEST(Pml, EfasReportNeverProvesGdrAndItsCountersCanRefuteIt) {
  Evidence side{.report = {},
                .counters = {{"rdmap1:1", {{Counter::tx_bytes, 9'000'000}}}},
                .env = {{"OMPI_MCA_pml", "cm"}, {"FI_PROVIDER", "efa"}, {"FI_EFA_IFACE", "rdmap1"}},
                .sent = {8'000'000}};
  side.pml.add("[a:1] select: component cm selected");
  side.pml.add("[a:1] mtl_ofi_component.c:343: mtl:ofi:provider: efa");
  const Message message{{1U << 20U}, parse_memory_pair("D-H")};
  auto path = observe(message, side, side);
  EXPECT_EQ(std::tuple(path.sender, path.receiver, path.carrier),
            std::tuple(Path::unknown, Path::rdma, Path::rdma));
  EXPECT_THAT(path.devices, ElementsAre("efa/rdmap1:1"));
  side.env["FI_HMEM_DISABLE_P2P"] = "1";
  EXPECT_EQ(observe(message, side, side).sender, Path::staged);
  side.counters["rdmap1:1"][Counter::tx_bytes] = 100;
  EXPECT_TRUE(observe(message, side, side).refuted);
}

}  // namespace
}  // namespace gpupath::fabric

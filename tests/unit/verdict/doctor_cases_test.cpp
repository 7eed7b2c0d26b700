// Problems that users have had, rebuilt from their figures.
#include "test_cluster.hpp"

namespace gpupath {
namespace {

/// Two workstations with a 25 Gb/s RoCE card of Gen3 x8 each.
TestCluster lab() {
  auto nodes = healthy_hosts(2);
  for (auto& node : nodes) {
    node.gpus.own().resize(1);
    node.nics.own().resize(1);
    node.nics[0].line_rate = gigabits(25);
    node.nics[0].mtu = 1024;
    auto& function = function_of(node, node.nics[0].pci.bus_id);
    function.trained = function.capable = {3, 8};
  }
  return TestCluster(nodes);
}

Words rules_of(const TestCluster& cluster) {
  Words rules;
  for (const auto& each : cluster.findings()) rules.push_back(name_of(each.rule));
  return rules;
}

TEST(Cases, ANicTrainedAtTwoLanes) {
  auto cluster = lab();
  function_of(cluster.node(), "0000:12:00.0").trained = {3, 2};
  cluster.measure("benchmark: bw, size: 1MiB", 14.35 / 8);
  EXPECT_EQ(describe(cluster.last_ceiling()->hop), "the PCIe link of mlx5_0 on a (Gen3 x2)");
  EXPECT_NEAR(cluster.last_ceiling()->rates.high * 8 / 14.35e9, 1.025, 0.025);
  const auto top = cluster.findings().at(0);
  EXPECT_EQ(std::tuple(name_of(top.rule), top.severity, top.subject),
            std::tuple("pcie-width", analysis::Severity::problem, "mlx5_0 on a"));
  EXPECT_NEAR(top.gain.value(), 23.1 / 14.35, 0.02);

  auto mended = lab();
  mended.measure("benchmark: bw, size: 1MiB", 23.1 / 8);
  EXPECT_EQ(mended.last_ceiling()->verdict, analysis::Rating::normal);
  EXPECT_THAT(rules_of(mended), ElementsAre("mtu"));
}

TEST(Cases, OnlyOneSideCanDoGdr) {
  auto cluster = lab();
  cluster.node(1).gpus[0].name = "GeForce GTX 1650";
  cluster.node(1).gpus[0].gdr = false;
  const auto top = cluster.findings().at(0);
  EXPECT_EQ(std::pair(name_of(top.rule), top.severity),
            std::pair(std::string("gdr-one-sided"), analysis::Severity::note));
  EXPECT_THAT(
      top.evidence,
      HasSubstr("ACS off, IOMMU translation off, peer-memory module loaded, a RoCE v2 GID"));
  EXPECT_THAT(top.fix, HasSubstr("memory: D-H, from: a, to: b"));
}

TEST(Cases, RdmaTakesAWholeCoreOnlyBecauseItPolls) {
  auto cluster = lab();
  const auto add = [&](const std::string& settings, Path carrier, double send, double receive) {
    auto& measurement = cluster.measure("benchmark: bw, size: 4MiB, " + settings, 2.88).front();
    measurement.paths[0] = {carrier, carrier, carrier};
    measurement.placements[0].cpu_use = {Seconds{send / 1e3}, {}, {1'000'000'000}, {}};
    measurement.placements[1].cpu_use = {{}, Seconds{receive / 1e3}, {}, {1'000'000'000}};
  };
  add("transport: rdma", Path::rdma, 347, 347);
  EXPECT_THAT(rules_of(cluster), Not(Contains("polling")));
  add("transport: rdma, wait: sleep", Path::rdma, 4.3, 4.5);
  add("transport: tcp, wait: sleep", Path::tcp, 156, 285);
  const auto top = cluster.findings().at(0);
  EXPECT_EQ(name_of(top.rule), "polling");
  EXPECT_THAT(top.evidence, AllOf(HasSubstr("rdma sleeping: 4.30 and 4.50"),
                                  HasSubstr("tcp sleeping: 156 and 285")));
}

TEST(Cases, PageableCopiesCollapseUnderLoad) {
  auto node = healthy();
  node.gpus.push_back(two_socket().gpus[3]);
  TestCluster cluster({node});
  const std::string copies = "benchmark: memcpy, direction: d2h, size: 21MB, gpus: all, ";
  cluster.measure(copies + "load: [none, cpu, churn]", 50);
  cluster.measure(copies + "host_memory: pageable", 13);
  cluster.measure(copies + "host_memory: pageable, load: cpu", 8);
  cluster.measure(copies + "host_memory: pageable, load: churn", 3.6);
  EXPECT_THAT(rules_of(cluster), ElementsAre("pageable-copies", "pcie-shared-uplink"));
  EXPECT_THAT(cluster.findings().at(0).evidence,
              AllOf(HasSubstr("13.0 GB/s falls to 3.60 under the load churn"),
                    HasSubstr("Pinned copies keep at least 100%")));
}

TestCluster file_servers(double from_several, std::uint64_t lost) {
  TestCluster cluster(healthy_hosts(3));
  for (auto& nic : cluster.node().nics)
    nic = {nic.name, nic.pci, true, 1, nic.state, "15b3:1015", nic.layer, gigabits(25), nic.mtu};
  const auto sweep = cluster.measure("benchmark: bw, pattern: incast", [&](const Case& each) {
    return each.messages()->links.size() == 1 ? 3 : from_several;
  });
  sweep.back().placements[1].counters = {{"mlx5_0:1", {{Counter::sequence_errors, lost}}}};
  return cluster;
}

TEST(Cases, IncastIsConfirmedOrCleared) {
  const auto confirmed = file_servers(1.2, 40'000);
  EXPECT_EQ(confirmed.findings().at(0).severity, analysis::Severity::problem);
  EXPECT_THAT(confirmed.findings().at(0).evidence,
              AllOf(HasSubstr("40000 sequence errors"), HasSubstr("a 25 Gb/s")));
  EXPECT_THAT(rules_of(confirmed), ElementsAre("incast", "below-ceiling"));
  EXPECT_THAT(rules_of(file_servers(2.95, 0)), ElementsAre("incast-cleared"));
}

Node geforce(const std::string& name) {
  auto node = healthy(name);
  for (auto& gpu : node.gpus) gpu = {"GeForce RTX 3090", gpu.pci, {}, "", {}, {}, gpu.nvlinks};
  return node;
}

TEST(Cases, ConsumerCardsHaveNoPeerAccess) {
  TestCluster cluster({geforce("a")});
  for (auto& each : cluster.measure("benchmark: peer", 1))
    fail(each, Status::skipped, "the driver offers no peer access between these GPUs",
         Cause::no_peer_access);
  cluster.measure("benchmark: peer, peer_access: off", 3);
  cluster.node().nics.clear();
  for (auto& rank : cluster.run.info.cluster.ranks) rank.nic.reset();
  EXPECT_EQ(rules_of(cluster).at(0), "p2p-unsupported");
  EXPECT_THAT(cluster.findings().at(0).evidence,
              HasSubstr("through host memory, at up to 3.00 GB/s"));
}

TEST(Cases, AGeForceClusterStagesSilently) {
  TestCluster cluster({geforce("a"), geforce("b")});
  cluster.measure("benchmark: bw, size: 1MiB, memory: D-D", 9).front().paths[0] = {
      Path::staged, Path::staged, Path::rdma};
  EXPECT_THAT(rules_of(cluster), ElementsAre("gdr-gpu"));
  EXPECT_THAT(cluster.findings().at(0).evidence,
              AllOf(HasSubstr("cannot do GPUDirect RDMA"), HasSubstr("observed here")));
}

}  // namespace
}  // namespace gpupath

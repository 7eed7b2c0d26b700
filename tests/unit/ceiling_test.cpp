#include "report/formats/formats.hpp"
#include "report/wording/parts.hpp"
#include "test_cluster.hpp"
#include "topology/system_details.hpp"

namespace gpupath::analysis {
namespace {

const std::string copy = "benchmark: memcpy, direction: h2d, size: 64MiB, gpus: ";

TEST(Ceiling, OfPcieFollowsGenerationWidthAndPayload) {
  EXPECT_NEAR((PcieLink{3, 16}.rate().gb_per_second()), 15.75, 0.01);
  EXPECT_NEAR((PcieLink{5, 16}.rate().gb_per_second()), 63.02, 0.01);
  TestCluster cluster({healthy()});
  cluster.measure(copy + "{ids: [0]}", 26);
  EXPECT_NEAR(cluster.last_ceiling()->rates.high, 31.51e9 * 0.914, 0.02e9);
  EXPECT_EQ(cluster.last_ceiling()->verdict, Rating::normal);
  function_of(cluster.node(), "0000:11:00.0").max_payload.reset();
  EXPECT_EQ(report::describe_range(*cluster.last_ceiling()), "26.5 to 30.1 GB/s");
}

TEST(Ceiling, OfTheWireFollowsItsProtocolAndMtu) {
  Nic nic;
  nic.line_rate = gigabits(8);
  nic.layer = LinkLayer::ethernet;
  EXPECT_EQ(report::describe_range({rdma_wire({}, nic, Way::up).rates.value(), {}}),
            "926 to 980 MB/s");
  EXPECT_EQ(
      report::describe_range({tcp_wire({}, {"eth0", {}, gigabits(8)}, Way::up).rates.value(), {}}),
      "941 to 990 MB/s");
}

TEST(Ceiling, IsSharedByTheFlowsThatCrossAHop) {
  TestCluster switched({two_socket()});
  switched.measure(copy + "all", 1);
  // GPUs 2 and 3 share an uplink.
  EXPECT_NEAR(switched.last_ceiling()->rates.high, 3 * 31.5e9 * 512 / 536, 1e7);
  TestCluster fabric(healthy_hosts(4));
  fabric.measure("benchmark: bw, pattern: incast", 12);
  EXPECT_NEAR(fabric.last_ceiling()->rates.high, 12.5e9 * 0.980, 1e7);
  EXPECT_THAT(describe(fabric.last_ceiling()->hop), StartsWith("the port mlx5_0 on a"));
  fabric.measure("benchmark: bibw, to: b, from: a, size: 1MiB", 24);
  EXPECT_NEAR(fabric.last_ceiling()->rates.high, 2 * 12.5e9 * 0.980, 2e7);
}

TEST(Ceiling, AnIdleGpuIsJudgedByWhatItDoesUnderLoad) {
  TestCluster cluster({healthy()});
  function_of(cluster.node(), "0000:11:00.0").trained = {1, 16};
  auto& measurement = cluster.measure(copy + "{ids: [0]}", 26).front();
  EXPECT_EQ(cluster.last_ceiling()->verdict, Rating::normal);
  EXPECT_THAT(cluster.findings(), IsEmpty());
  auto& state = measurement.placements[0].gpu_state.emplace();
  state.pcie_generation = 1;
  state.pcie_width = 16;
  EXPECT_EQ(cluster.last_ceiling()->verdict, Rating::suspect);
  EXPECT_NEAR(cluster.last_ceiling()->rates.capable, 28.8e9, 0.1e9);
}

TEST(Ceiling, ComesFromThisMachinesNvLinks) {
  TestCluster cluster({healthy()});
  for (auto& gpu : cluster.node().gpus) gpu.nvlinks = {{"switch", Bandwidth{12 * 25e9}}};
  cluster.measure("benchmark: peer", 235);
  EXPECT_EQ(cluster.last_ceiling()->rates.high, 300e9);
  EXPECT_EQ(cluster.last_ceiling()->verdict, Rating::normal);
  for (auto& gpu : cluster.node().gpus) gpu.nvlinks.reset();
  EXPECT_FALSE(cluster.last_ceiling());
}

TEST(Ceiling, JudgesNoSmallSizeAndBlamesNoRouteWithAnUnknownHop) {
  TestCluster cluster;
  cluster.measure("benchmark: bw, size: 4KiB", 1);
  EXPECT_FALSE(cluster.last_ceiling()->verdict);
  cluster.measure("benchmark: bw, size: 1MiB", 6);
  EXPECT_EQ(cluster.last_ceiling()->verdict, Rating::low);
  cluster.node(1).nics[0].line_rate.reset();
  EXPECT_EQ(cluster.last_ceiling()->verdict, Rating::unknown);
  EXPECT_EQ(describe(cluster.last_ceiling()->unknown_hop.value()), "the port mlx5_0 on b");
  cluster.measure("benchmark: memcpy, host_memory: pageable, gpus: {ids: [0]}", 5);
  EXPECT_EQ(cluster.last_ceiling()->verdict, Rating::unknown);
}

TEST(Ceiling, StandsInTheMatrixOfGpusAndNics) {
  TestCluster cluster;
  for (auto& each :
       cluster.measure("benchmark: bw, pattern: gpu-nic, memory: D-H, transport: rdma", 12)) {
    each.placements[0].env["UCX_NET_DEVICES"] =
        each.subject.messages()->transport.options.nic == "0" ? "mlx5_0:1" : "mlx5_3:1";
  }
  std::ostringstream table;
  report::print_table(table, cluster.run);
  EXPECT_THAT(table.str(), testing::ContainsRegex(
                               "a \\\\ NIC +mlx5_0:1 +mlx5_3:1\n +GPU0 +.98% normal. gdr 12.0 "));
}

class Sysfs : public testing::Test {
 protected:
  Sysfs() {
    std::string config(4096, '\0');
    config[0x34] = 0x40;
    config.replace(0x40, 2, "\x01\x60");
    config[0x60] = 0x10;
    config.replace(0x68, 2, "\x30\x20");  // Relaxed ordering, a payload of 256, reads of 512.
    config.replace(0x100, 4, "\x01\x00\x81\x14", 4);
    config[0x148] = 0x0d;
    config[0x14e] = 0x1d;
    const Environment files{
        {"config", config},
        {"current_link_speed", "8.0 GT/s PCIe\n"},
        {"current_link_width", "2\n"},
        {"max_link_speed", "8 GT/s\n"},
        {"max_link_width", "8\n"},
        {"iommu_group/type", "DMA-FQ\n"},
        {"aer_dev_correctable", "RxErr 5\nBadTLP 2\nTOTAL_ERR_COR 7\n"},
        {"resource", "0x00f8000000 0x00f8ffffff 0x40200\n0x1000000000 0x100fffffff 0x14220c\n"}};
    for (const auto& [name, bytes] : files) (void)root.write(device + name, bytes);
    const Environment port{{"rate", "25 Gb/sec (1X EDR)\n"},
                           {"link_layer", "Ethernet\n"},
                           {"gid_attrs/ndevs/0", "eth1\n"},
                           {"gid_attrs/types/0", "IB/RoCE v1\n"},
                           {"gid_attrs/types/1", "RoCE v2\n"}};
    for (const auto& [name, bytes] : port)
      (void)root.write("sys/class/infiniband/mlx5_0/ports/1/" + name, bytes);
    (void)root.write("sys/class/net/eth1/mtu", "1500\n");
  }

  Node read() {
    auto node = two_socket();
    topology::add_system_details(node, root / "");
    return node;
  }

  TemporaryDirectory root;
  std::string device = "sys/bus/pci/devices/0000:12:00.0/";
};

TEST_F(Sysfs, GivesLinksSettingsAndPorts) {
  const auto node = read();
  const auto& function = node.function("0000:12:00.0");
  EXPECT_EQ(name_of(function.trained.value()) + " of " + name_of(function.capable.value()),
            "Gen3 x2 of Gen3 x8");
  EXPECT_EQ(std::tuple(function.max_payload, function.max_read_request, function.relaxed_ordering),
            std::tuple(256U, 512U, true));
  EXPECT_EQ(std::tuple(function.acs_redirect, function.iommu_translates, function.aer_errors),
            std::tuple(true, true, 7U));
  EXPECT_EQ(function.bar1, Bytes{256U << 20U});
  EXPECT_EQ(node.nics[0].line_rate->bytes_per_second, 3.125e9);
  EXPECT_EQ(node.nics[0].mtu, 1024U);
  EXPECT_THAT(node.nics[0].roce_v2_gids, ElementsAre(1));
}

TEST_F(Sysfs, WithoutRootAcsIsUnknownAndNotOff) {
  std::filesystem::resize_file(root / (device + "config"), 64);
  EXPECT_FALSE(read().function("0000:12:00.0").acs_redirect.has_value());
}

}  // namespace
}  // namespace gpupath::analysis

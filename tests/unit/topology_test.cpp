#include "model/hardware/distance.hpp"
#include "model/hardware/fabrics.hpp"
#include "support.hpp"
#include "topology/pci_names.hpp"
#include "topology/placement.hpp"
#include "topology/probe.hpp"

namespace gpupath::topology {
namespace {

Words distances(const Node& node, std::size_t gpu) {
  Words words;
  for (const auto& nic : node.nics)
    words.push_back(name_of(distance_between(node.gpus[gpu].pci, nic.pci)));
  return words;
}

/// "GPU NUMA NIC CPUs" for each rank.
Words placed(const Node& node) {
  Words lines;
  for (const auto& rank : place_ranks(node, natural_rank_count(node))) {
    const auto number = [](auto value) { return value ? std::to_string(*value) : "-"; };
    lines.push_back(
        join(Words{number(rank.gpu), number(rank.numa), rank.nic ? node.nics[*rank.nic].name : "-",
                   format_ranges(rank.cpus) + (rank.shares_cpus ? " shared" : "")},
             " "));
  }
  return lines;
}

TEST(Snapshot, ListsGpusInBusOrderWithoutTheBmc) {
  Words bus_ids;
  for (const auto& gpu : two_socket().gpus) bus_ids.push_back(gpu.pci.bus_id);
  EXPECT_THAT(bus_ids, ElementsAre("0000:11:00.0", "0000:21:00.0", "0000:83:00.0", "0000:84:00.0"));
}

TEST(Distance, UsesTheWordsOfNvidiaSmi) {
  const auto node = two_socket();
  EXPECT_THAT(distances(node, 0), ElementsAre("PHB", "SYS", "SYS"));
  EXPECT_THAT(distances(node, 1), ElementsAre("NODE", "SYS", "SYS"));
  EXPECT_THAT(distances(node, 2), ElementsAre("SYS", "PIX", "PIX"));

  auto behind_two_switches = node.gpus[2].pci;
  behind_two_switches.bridges.insert(behind_two_switches.bridges.end(), {"up", "down"});
  EXPECT_EQ(distance_between(behind_two_switches, node.nics[1].pci), Distance::pxb);
  EXPECT_EQ(distance_between({}, node.nics[0].pci), Distance::unknown);
}

TEST(NearestNic, SpreadsOverEqualNicsButAvoidsAFarSlowerOne) {
  auto node = two_socket();
  node.nics[1].state = PortState::active;
  EXPECT_THAT(gpu_nics(node), ElementsAre(0, 0, 1, 2));
  node.nics[1].pci.link = Bandwidth{4e9};
  EXPECT_THAT(gpu_nics(node), ElementsAre(0, 0, 2, 2));
}

TEST(Placement, GivesEachGpuWholeCoresOnItsOwnNumaNode) {
  EXPECT_THAT(placed(two_socket()), ElementsAre("0 4 mlx5_0 4-5,12-13", "1 4 mlx5_0 6-7,14-15",
                                                "2 0 mlx5_3 0-1,8-9", "3 0 mlx5_3 2-3,10-11"));
}

TEST(Placement, WithoutGpusGivesEachNumaNodeARank) {
  auto node = two_socket();
  node.gpus.clear();
  EXPECT_THAT(placed(node), ElementsAre("- 0 mlx5_3 0-3,8-11", "- 4 mlx5_0 4-7,12-15"));
}

TEST(Placement, TwoRanksShareTheOnlyVisibleGpu) {
  auto node = two_socket();
  add_cuda_view(node, {"12.4", {{"0000:84:00.0", "A100", {}}}, ""},
                {{"CUDA_VISIBLE_DEVICES", "3"}});
  EXPECT_THAT(placed(node), ElementsAre("3 0 mlx5_3 0-1,8-9", "3 0 mlx5_3 2-3,10-11"));
  EXPECT_THAT(node.gpus[0].unusable, HasSubstr("CUDA_VISIBLE_DEVICES is '3'"));
}

TEST(Placement, StaysInsideTheAllowedCpusAndMemory) {
  auto node = two_socket();
  node.numa[0].cores = {{0, 8}};
  node.numa[1].cores.clear();
  node.numa[1].memory_allowed = false;
  EXPECT_THAT(placed(node), ElementsAre("0 0 mlx5_0 0 shared", "1 0 mlx5_0 8 shared",
                                        "2 0 mlx5_3 0 shared", "3 0 mlx5_3 8 shared"));
}

TEST(Placement, TakesAFarCoreRatherThanShareANearOne) {
  auto node = two_socket();
  node.numa[1].cores = {{4}};
  EXPECT_THAT(placed(node),
              ElementsAre("0 4 mlx5_0 4", "1 4 mlx5_0 0,8", "2 0 mlx5_3 1,9", "3 0 mlx5_3 2,10"));
}

TEST(CudaView, AGpuOffThePciTreeHasNoInventedNumaNode) {
  auto node = without_devices("a");
  add_cuda_view(node, {"12.4", {{"0000:01:00.0", "RTX", {}}}, ""}, {});
  ASSERT_THAT(node.gpus, SizeIs(1));
  EXPECT_FALSE(node.gpus[0].pci.numa);
}

TEST(SoftwareNics, AreReadFromSysfs) {
  const TemporaryDirectory sysfs;
  std::filesystem::create_directories(sysfs / "class/infiniband/rxe0/ports/1");
  std::filesystem::create_directories(sysfs / "class/infiniband/mlx5_0");
  (void)sysfs.write("class/infiniband/rxe0/ports/1/state", "4: ACTIVE\n");
  auto node = two_socket();
  add_software_nics(node, sysfs / "");
  ASSERT_THAT(node.nics, SizeIs(4));
  EXPECT_EQ(node.nics[3].name, "rxe0");
  EXPECT_EQ(node.nics[3].state, PortState::active);
}

TEST(AssembledCluster, JoinsGpusThatTheLauncherShowedToOneRankEach) {
  const auto gpus = two_socket().gpus;
  const auto cluster = assemble_cluster({{"a", {}, gpus[3], without_devices("a")},
                                         {"b", {}, std::nullopt, without_devices("b")},
                                         {"a", {}, gpus[0], std::nullopt}});
  EXPECT_THAT(cluster.nodes[0].gpus, SizeIs(2));
  EXPECT_EQ(cluster.ranks[0].gpu, 1U);
  EXPECT_EQ(cluster.ranks[1].node, 1U);
  EXPECT_EQ(cluster.ranks[2].gpu, 0U);
}

TEST(TopologyFile, ACutOffOneIsRefused) {
  const TemporaryDirectory directory;
  const auto path =
      directory.write("n.xml", "<?xml version=\"1.0\"?>\n<topology version=\"2.0\">\n<obj");
  EXPECT_THAT(refusal([&] { read_topology_file(path); }), HasSubstr("not a complete hwloc XML"));
}

TEST(PciNames, ComeFromTheSystemsList) {
  const TemporaryDirectory root;
  (void)root.write("usr/share/hwdata/pci.ids",
                   "1000  Other\n\t2330  Wrong\n10de  NVIDIA Corporation\n# note\n\t2330  GH100 "
                   "[H100 SXM5 80GB]\n\t\t10de 16c1  Board\n");
  EXPECT_EQ(topology::product_name(topology::find_pci_name(0x10de, 0x2330, root / "")),
            "H100 SXM5 80GB");
  EXPECT_EQ(topology::find_pci_name(0x10de, 0x2331, root / ""), "");
}

}  // namespace
}  // namespace gpupath::topology

// What healthy and sick machines really show, by NVIDIA's and the kernel's sources, in a health
// check and in a run.
#include "analysis/ceilings/ceiling.hpp"
#include "base/files.hpp"
#include "cli/expected_run.hpp"
#include "cli/learning.hpp"
#include "health/history.hpp"
#include "machines.hpp"
#include "plan/health_plan.hpp"
#include "report/formats/verdict_formats.hpp"
#include "test_cluster.hpp"

namespace gpupath {
namespace {

using RealNodes = Machines;

/// A share of its ceiling for each case.
using ShareOfCeiling = std::function<double(const Case&)>;
double full_speed(const Case& /*subject*/) {
  return 0.92;
}

TestCluster checked(Node node, const ShareOfCeiling& speed = nullptr,
                    const std::optional<Inventory>& expect = {}) {
  TestCluster cluster({std::move(node)});
  auto& info = cluster.run.info;
  info.purpose = Purpose::health;
  info.expect = expect;
  Words visible;
  for (const auto& gpu : cluster.node().gpus) visible.push_back(gpu.pci.bus_id);
  for (auto subject :
       speed ? plan::health_plan(info.cluster, visible).cases : std::vector<Case>{}) {
    subject.size = analysis::size_to_rate(info.cluster, subject);
    cluster.add(subject, 1);
    const auto known = cluster.last_ceiling();
    const double ceiling = known ? known->figure() : 100;
    cluster.run.measurements.pop_back();
    for (subject.round = 0; subject.round <= 3; subject.round = std::max(2U, subject.round + 1)) {
      cluster.add(subject, speed(subject) * ceiling);
      if (speed(subject) > 0.9) break;
    }
  }
  return cluster;
}

/// "healthy", or the state with the rule and the device of the gravest fault.
std::string outcome(const TestCluster& cluster) {
  const auto answer = cluster.verdict();
  if (answer.faults.empty()) return name_of(answer.state);
  const auto& first = answer.faults.front();
  return std::string(
      trim(fmt::format("{} {} {}", name_of(answer.state), name_of(first.rule), first.device)));
}

std::string passive(const Machine& machine, const std::optional<Inventory>& expect = {}) {
  return outcome(checked(probe(machine), nullptr, expect));
}

Machine with(Machine machine, const Environment& nvml, const Environment& files = {}) {
  for (const auto& [name, value] : nvml) machine.nvml[name] = value;
  for (const auto& [name, text] : files) machine.files[name] = text;
  return machine;
}

/// The hosts that a run on these machines drains, from what it reads of them.
Words drained(const std::vector<Machine>& machines) {
  std::vector<Node> nodes;
  nodes.reserve(machines.size());
  for (const auto& each : machines)
    nodes.push_back(probe(each, std::string(1, static_cast<char>('a' + nodes.size()))));
  return TestCluster(nodes).drained();
}

/// As a health check and a run of three hosts see it.
void expect_fault(const Machine& sick, const std::string& found) {
  EXPECT_EQ(passive(sick), "faulty " + found);
  EXPECT_THAT(drained({hgx_h100(), sick, hgx_h100()}), ElementsAre("b")) << found;
}

Machine logged(const std::string& lines, const Environment& nvml = {}) {
  std::string log;
  for (const auto& line : split(lines, '\n')) log += "3,1,9000000000,-;" + line + "\n";
  return with(hgx_h100(), nvml, {{"proc/uptime", "9600.5 1.0"}, {"dev/kmsg", log}});
}

const std::string xid_of_gpu0 = "NVRM: Xid (PCI:0000:13:00): ";

TEST_F(RealNodes, AHealthyBoardPasses) {
  for (const auto& machine : {hgx_h100(), hgx_b200(), cloud_vm()})
    EXPECT_EQ(
        outcome(checked(probe(with(machine, {{"FABRIC_STATE", "3"}, {"FABRIC_MASK", "0x1aa"}})),
                        full_speed)),
        "healthy");
}

TEST_F(RealNodes, AGuestsGpuMayRunAtHalfItsWidth) {
  const auto guest = [](std::initializer_list<unsigned> widths) {
    Machine machine{"NVIDIA L40S", {}, {{"PASSED_THROUGH", "1"}}};
    for (const auto width : widths)
      machine.slots.emplace_back(Slot{0, {gpu_card("26b9", {4, 16})}}).cards[0].trained = {4,
                                                                                           width};
    return machine;
  };
  EXPECT_EQ(passive(guest({8})), "healthy");
  EXPECT_EQ(passive(guest({8, 8, 8, 8})), "healthy");
  EXPECT_EQ(passive(guest({1})), "inconclusive pcie-width GPU0");
  EXPECT_EQ(passive(guest({8, 4, 8, 8})), "faulty pcie-width GPU1");
  EXPECT_EQ(passive(with(guest({8}), {{"PASSED_THROUGH", "0"}})), "faulty pcie-width GPU0");
  EXPECT_THAT(drained({guest({8}), guest({8}), guest({4})}), ElementsAre("c"));
}

TEST_F(RealNodes, ANicAtItsSlotsMaximumIsBuiltSoUnlessLikeHostsHaveABetterOne) {
  const auto in_narrow_slot = [](Node node) {
    const auto& pci = node.nics[0].pci;
    function_of(node, pci.bus_id).trained = function_of(node, pci.bridges.back()).capable = {4, 4};
    return node;
  };
  EXPECT_EQ(outcome(checked(in_narrow_slot(healthy()))), "healthy");
  TestCluster all(
      {in_narrow_slot(healthy("a")), in_narrow_slot(healthy("b")), in_narrow_slot(healthy("c"))});
  all.measure("benchmark: memcpy, gpus: each, size: 64MiB", 26);
  EXPECT_EQ(outcome(all), "healthy");
  EXPECT_THAT(TestCluster({healthy("a"), in_narrow_slot(healthy("b")), healthy("c")}).drained(),
              ElementsAre("b"));
}

TEST_F(RealNodes, AFigureAboveWhatALinkShouldCarryRefutesWhatWasReadOfIt) {
  auto narrow = hgx_h100();
  narrow.card("mlx5_2").trained = {5, 4};
  auto slow = hgx_h100();
  slow.card("mlx5_2").rate = "100 Gb/sec";
  for (const auto& machine : {narrow, slow}) {
    for (const double figure : {48.5, 12.0}) {
      TestCluster cluster({probe(hgx_h100(), "a"), probe(machine, "b"), probe(hgx_h100(), "c")});
      cluster.run.info.expect =
          Inventory{.nic_link_width = 16, .like_most_hosts = true, .nic_gigabits = 400};
      cluster.measure("benchmark: bw, pattern: all-pairs", figure);
      EXPECT_EQ(cluster.drained(), figure > 20 ? Words{} : Words{"b"});
    }
  }
}

TEST_F(RealNodes, ANodeThatHasJustBootedHasItsGraceAndThenFails) {
  auto one_port = hgx_h100();
  one_port.card("mlx5_3").port_files = {{"state", "2: INIT"}};
  auto all_ports = cloud_vm();
  for (auto& slot : all_ports.slots) slot.cards[1].port_files = {{"state", "2: INIT"}};
  for (const auto& [machine, found] :
       {std::pair{with(hgx_h100(), {{"FABRIC_STATE", "2"}}), "fabric-manager GPU0"},
        {one_port, "no-subnet-manager mlx5_3"},
        {all_ports, "no-subnet-manager mlx5_0"}}) {
    const auto early = with(machine, {}, {{"proc/uptime", "61.2 900.0"}});
    const auto late = with(machine, {}, {{"proc/uptime", "301.0 900.0"}});
    EXPECT_EQ(passive(early), std::string("inconclusive ") + found);
    EXPECT_THAT(checked(probe(early), nullptr, Inventory{8, 8}).drained(), IsEmpty());
    EXPECT_EQ(checked(probe(early)).verdict().faults[0].command, "sleep 240; gpupath health");
    EXPECT_THAT(drained({hgx_h100(), early, hgx_h100()}), IsEmpty());
    expect_fault(late, found);
  }
  EXPECT_EQ(passive(with(hgx_h100(), {{"WORN_GPU", "1"}}, {{"proc/uptime", "9.0 9.0"}})),
            "faulty gpu-remap GPU1");
}

TEST_F(RealNodes, GpusThatAJobsCgroupHidesAreNotMissing) {
  const auto in_job = [](const std::string& visible, unsigned expected) {
    const auto machine = with(hgx_h100(), {{"CGROUP_GPUS", visible}});
    return outcome(checked(MachineFiles(machine).probe({{"SLURM_JOB_GPUS", "2,5"}}), nullptr,
                           Inventory{expected}));
  };
  EXPECT_EQ(in_job("2,5", 8), "healthy");
  EXPECT_EQ(in_job("2", 8), "faulty inventory");
  EXPECT_EQ(in_job("2,5", 9), "faulty inventory");
}

TEST_F(RealNodes, OnlyTheComputeFabricsPortsAreCountedAndTheirRateIsLearnt) {
  EXPECT_THAT(
      cli::learn_expectations(analysis::summarize(checked(probe(hgx_h100())).run)),
      HasSubstr("nics: 8\n  nic_link_width: 16\n  nic_link_generation: 5\n  nic_rate: 400Gb/s"));
  const Inventory expected{.nics = 8, .nic_link_width = 16, .nic_gigabits = 400};
  auto machine = hgx_h100();
  machine.card("store0").rate = machine.card("manage0").rate = "";
  EXPECT_EQ(passive(machine, expected), "healthy");
  // The one storage port makes up the number.
  machine.card("mlx5_1").rate = "";
  EXPECT_EQ(passive(machine, expected), "faulty inventory");
  EXPECT_EQ(passive(hgx_h100(), Inventory{.nics = 11}), "inconclusive inventory");
  EXPECT_EQ(passive(hgx_h100(), Inventory{.nic_gigabits = 800}), "faulty inventory mlx5_0");
}

TEST_F(RealNodes, ALearntBaselinePassesItsNodeAndNoLesserOne) {
  auto expected =
      cli::read_expectations(
          cli::learn_expectations(analysis::summarize(checked(probe(hgx_h100())).run)), "learnt")
          .inventory;
  EXPECT_EQ(passive(hgx_h100(), expected), "healthy");
  const auto with_better = [&](auto member, auto value) {
    auto better = expected;
    better.*member = value;
    return passive(hgx_h100(), better);
  };
  EXPECT_EQ(with_better(&Inventory::gpu_link_generation, 6U), "faulty inventory GPU0");
  EXPECT_EQ(with_better(&Inventory::nic_link_generation, 6U), "faulty inventory mlx5_0");
  EXPECT_EQ(with_better(&Inventory::nvlinks, 19U), "faulty inventory GPU0");
  EXPECT_EQ(with_better(&Inventory::gpu_model, "NVIDIA H200"), "faulty inventory GPU0");
  EXPECT_EQ(with_better(&Inventory::gpu_memory, parse_bytes("94GiB")), "faulty inventory GPU0");
  EXPECT_EQ(with_better(&Inventory::gpu_memory, parse_bytes("81GiB")), "healthy");
  EXPECT_EQ(passive(with(hgx_h100(), {{"MIG", "1"}}), expected), "faulty inventory GPU0");

  for (const auto* software : {"DRIVER", "VBIOS"}) {
    const auto upgraded = with(hgx_h100(), {{software, "999.1"}});
    expected.drain_on_versions = false;
    const auto verdict = checked(probe(upgraded), nullptr, expected).verdict();
    EXPECT_EQ(verdict.state, analysis::State::healthy);
    EXPECT_THAT(verdict.findings,
                Contains(testing::Field(&report::Diagnosis::evidence, HasSubstr("is 999.1, not"))));
    expected.drain_on_versions = true;
    EXPECT_THAT(passive(upgraded, expected), StartsWith("faulty version"));
  }
}

TEST_F(RealNodes, ARailThatIsSlowOrDownAmongGoodOnesDrains) {
  auto machine = hgx_h100();
  machine.card("mlx5_5").rate = "200 Gb/sec";
  expect_fault(machine, "port-rate mlx5_5");
  EXPECT_THAT(drained({machine, machine, machine}), IsEmpty());
  EXPECT_EQ(passive(machine, Inventory{.nic_gigabits = 200}), "healthy");
  machine.card("mlx5_5").rate = "";
  expect_fault(machine, "port-down mlx5_5");
  EXPECT_EQ(passive(machine, Inventory{.nics = 7}), "healthy");
}

TEST_F(RealNodes, TheLoopbackTakesAPartitionKeyWithFullMembership) {
  auto machine = cloud_vm();
  machine.card("mlx5_0").port_files = {
      {"pkeys/0", "0x7fff"}, {"pkeys/1", "0x8000"}, {"pkeys/2", "0x8012"}};
  machine.card("mlx5_1").port_files = {{"pkeys/0", "0x7fff"}, {"pkeys/1", "0x0000"}};
  const auto node = probe(machine);
  EXPECT_EQ(node.nics[0].pkey_index, 2U);
  const auto cases = analysis::summarize(checked(node, full_speed).run).cases;
  EXPECT_EQ(std::ranges::count(cases, "bw", [](auto& each) { return each.subject.benchmark; }), 7);
}

TEST_F(RealNodes, XidsAreClassedAsInNvidiasCatalog) {
  const auto after = [](const std::string& text) {
    return passive(
        logged(xid_of_gpu0 + text, {{"RECOVERY_ACTION_GPU0", "0"}, {"OLD_DRIVER", "1"}}));
  };
  for (const int xid : {46, 54, 62, 64, 74, 79, 109, 110, 119, 120, 136, 140, 143, 155, 156, 158})
    EXPECT_EQ(after(fmt::format("{}, pid=1", xid)), "faulty xid GPU0") << xid;
  for (const int xid : {8,  11, 13, 25,  31,  32,  43,  45,  63,  68,  69, 80,
                        92, 93, 94, 106, 107, 121, 137, 141, 157, 160, 161})
    EXPECT_EQ(after(fmt::format("{}, pid=1", xid)), "healthy") << xid;
  EXPECT_EQ(after("149, pid=1, name=a, NETIR_LINK_EVT  Fatal   XC0 i0 Link 08 (0x021425c6 0x0)"),
            "faulty xid GPU0");
  EXPECT_EQ(after("149, NETIR_LINK_EVT  Fatal   XC0 i0 Link 08 (0x026405c6 0x0)"), "healthy");
  EXPECT_EQ(after("145, name=a Fatal XC, RLW_REMAP Nonfatal XC0 i0 Link 0 (0x00000004 0x1)"),
            "healthy");
  EXPECT_EQ(after("154, GPU recovery action changed from 0x0 (None) to 0x4 (Drain and Reset)"),
            "faulty xid GPU0");
  EXPECT_EQ(after("999, pid=1"), "inconclusive xid GPU0");
}

TEST_F(RealNodes, AGpuThatWasResetIsNotDrainedAgain) {
  const auto timed_out = xid_of_gpu0 + "119, Timeout";
  EXPECT_EQ(outcome(checked(probe(logged(timed_out)), full_speed)), "healthy");
  EXPECT_EQ(passive(logged(timed_out)), "inconclusive xid GPU0");
  EXPECT_EQ(outcome(checked(probe(logged(timed_out, {{"RECOVERY_ACTION_GPU0", "1"}})), full_speed)),
            "faulty gpu-lost GPU0");
  EXPECT_EQ(outcome(checked(probe(logged(timed_out, {{"OLD_DRIVER", "1"}})), full_speed)),
            "faulty xid GPU0");
  EXPECT_EQ(passive(logged(
                timed_out + "\n" + xid_of_gpu0 +
                    "154, GPU recovery action changed from 0x1 (GPU Reset Required) to 0x0 (None)",
                {{"OLD_DRIVER", "1"}})),
            "healthy");
  EXPECT_EQ(passive(logged(xid_of_gpu0 + "48, DBE", {{"OLD_DRIVER", "1"}})), "healthy");
  EXPECT_THAT(passive(logged(xid_of_gpu0 + "48, DBE", {{"SICK_GPU", "0"}})), StartsWith("faulty"));
}

TEST_F(RealNodes, FailuresWithoutAnXidAndThoseOfNvSwitchesDrain) {
  const Environment hidden{{"CGROUP_GPUS", "1,2,3,4,5,6,7"}};
  const auto* const no_start = "NVRM: GPU 0000:13:00.0: RmInitAdapter failed! (0x62:0x65:2119)";
  expect_fault(logged(no_start, hidden), "gpu-lost GPU0");
  EXPECT_EQ(passive(logged(no_start)), "healthy");
  expect_fault(
      logged(
          R"(NVRM: The NVIDIA GPU 0000:13:00.0\x0aNVRM: (PCI ID: 10de:2330) installed in this system has\x0aNVRM: fallen off the bus)",
          hidden),
      "gpu-lost GPU0");
  expect_fault(with(hgx_h100(), {{"UNREACHABLE_GPU", "4"}}), "gpu-lost GPU4");
  const std::string sxid = "nvidia-nvswitch0: SXid (PCI:0000:05:00.0): ";
  expect_fault(logged(sxid + "20034, Fatal, Link 30 LTSSM Fault Up"), "xid NVSwitch 0000:05:00.0");
  expect_fault(logged(sxid + "12020, Data {0x1}"), "xid NVSwitch 0000:05:00.0");
  EXPECT_EQ(passive(logged(sxid + "12028, Non-fatal, Link 32\n" + sxid + "12028, Data {0x1}")),
            "healthy");
}

TEST_F(RealNodes, NvlinksThatAreDownDrainWhereTheBoardWiresThem) {
  expect_fault(with(hgx_h100(), {{"NVLINKS_UP_GPU3", "0"}}), "nvlink-down GPU3");
  expect_fault(with(hgx_h100(), {{"NVLINKS_GPU3", "0"}}), "nvlink-down GPU3");
  expect_fault(with(hgx_h100(), {{"NVLINKS_UP", "14"}}), "nvlink-down GPU0");
  auto export_model = with(hgx_h100(), {{"NVLINKS", "12"}, {"NVLINKS_UP", "8"}});
  export_model.gpu_name = "NVIDIA A800-SXM4-80GB";
  EXPECT_EQ(passive(export_model), "healthy");
  EXPECT_EQ(passive(with(roce_bond(), {{"NVLINKS", "12"}, {"NVLINKS_UP", "0"}})), "healthy");
}

TEST_F(RealNodes, TheFabricsMaskBrakesAndWornMemoryAreRead) {
  for (const auto* mask : {"0x1a9", "0x1a6", "0x19a", "0x16a", "0x2aa"})
    expect_fault(with(hgx_h100(), {{"FABRIC_STATE", "3"}, {"FABRIC_MASK_GPU2", mask}}),
                 "fabric-manager GPU2");
  for (const auto* reason : {"0x08", "0x48", "0x88"})
    expect_fault(with(hgx_h100(), {{"CLOCK_REASONS_GPU6", reason}}), "gpu-throttling GPU6");
  EXPECT_EQ(passive(with(hgx_h100(), {{"CLOCK_REASONS", "0x04"}})), "healthy");
  EXPECT_EQ(passive(with(hgx_h100(), {{"REMAPPED_ROWS_GPU1", "512"}})),
            "inconclusive gpu-remap GPU1");
}

ShareOfCeiling slowed(const std::function<bool(const Case&)>& is_slow, double share = 0.21) {
  return [=](const Case& subject) { return is_slow(subject) ? share : full_speed(subject); };
}

TEST_F(RealNodes, BlackwellsPeerCopiesAreLongEnoughToRateAndAFarTooLowOneIsRatedAnyway) {
  const auto is_peer = [](const Case& each) { return each.benchmark == "peer"; };
  EXPECT_THAT(outcome(checked(probe(hgx_b200()), slowed(is_peer, 0.41 / 900))),
              StartsWith("faulty below-ceiling"));
  EXPECT_THAT(outcome(checked(probe(hgx_b200()), slowed(is_peer, 0.6))),
              StartsWith("inconclusive below-ceiling"));
  for (const double figure : {0.41, 500.0}) {
    TestCluster run({probe(hgx_b200())});
    run.measure("benchmark: peer, size: 64MiB", figure);
    EXPECT_EQ(run.drained(), figure < 1 ? Words{"a"} : Words{});
  }
}

TEST_F(RealNodes, OneNormalSiblingIsEnoughForAGpuFarBelowItsCeiling) {
  const auto node = probe(roce_bond());
  const auto is_gpu1 = [](const Case& each) {
    return each.benchmark == "memcpy" && gpus_of(each) == std::vector{1U};
  };
  EXPECT_EQ(outcome(checked(node, slowed(is_gpu1))), "faulty below-ceiling GPU1");
  const auto both =
      checked(node, slowed([](const Case& each) { return each.benchmark == "memcpy"; })).verdict();
  EXPECT_EQ(both.state, analysis::State::inconclusive);
  EXPECT_THAT(both.faults[0].command, StartsWith("gpupath run acceptance"));
}

TEST_F(RealNodes, ASlowPeerCopyOrLoopbackDrainsBesideNormalOnes) {
  const auto node = probe(hgx_h100());
  const auto with_gpu3 = [](const std::string& benchmark) {
    return slowed(
        [=](const Case& each) {
          return each.benchmark == benchmark && std::ranges::count(gpus_of(each), 3U) > 0;
        },
        0.55);
  };
  EXPECT_EQ(outcome(checked(node, with_gpu3("peer"))), "faulty slow-gpu GPU3");
  EXPECT_EQ(outcome(checked(node, with_gpu3("bw"))), "faulty slow-host mlx5_3:1");
}

TEST_F(RealNodes, TheDrainReasonLeadsWithTheGravestFaultAndNamesEveryFaultyGpu) {
  auto machine = with(hgx_h100(), {{"LOST_GPU", "6"}, {"CLOCK_REASONS_GPU2", "0x88"}});
  machine.slots[0].cards[0].trained = {5, 4};
  std::ostringstream line;
  report::print_drain_list(line, checked(probe(machine)).verdict());
  EXPECT_THAT(line.str(), AllOf(StartsWith("a\tgpu-lost: GPU6"), HasSubstr("GPU0 (pcie-width)"),
                                HasSubstr("GPU2 (gpu-throttling)")));
}

class HealthHistory : public Machines {
 protected:
  /// A check at that uptime, when mlx5_2's link_downed stands so.
  report::Answer check(int uptime, int downs, bool repaired = false) {
    (void)root.write("proc/uptime", std::to_string(uptime));
    (void)root.write("sys/class/infiniband/mlx5_2/ports/1/counters/link_downed",
                     std::to_string(downs));
    auto node = probe(hgx_h100());
    health::History(root / "state", repaired, root / "").update(node);
    return checked(node).verdict();
  }
  static bool lacks_history(const report::Answer& answer) {
    return std::ranges::any_of(answer.unchecked,
                               [](auto& each) { return contains(each.what, "between checks"); });
  }
  TemporaryDirectory root;
};

TEST_F(HealthHistory, APortThatFlapsDrainsUntilItIsRepairedOrADayHasPassed) {
  using enum analysis::State;
  const auto first = check(1000, 40);
  EXPECT_TRUE(first.state == healthy && lacks_history(first));
  const auto second = check(1300, 41);
  EXPECT_TRUE(second.state == healthy && !lacks_history(second));
  EXPECT_THAT(check(1600, 43).faults.at(0).evidence,
              HasSubstr("went down 3 times within 10.0 min"));
  EXPECT_EQ(check(1900, 43).state, faulty);
  EXPECT_EQ(check(2000, 45, true).state, healthy);
  EXPECT_EQ(check(2300, 50).state, faulty);
  EXPECT_EQ(check(89000, 50).state, healthy);
}

TEST_F(HealthHistory, ABootAClearedCounterAndAnOldReadingShowNoFlap) {
  using enum analysis::State;
  check(60, 0);
  EXPECT_EQ(check(360, 4).state, healthy);
  EXPECT_EQ(check(660, 0).state, healthy);
  const auto late = check(200'000, 30);
  EXPECT_TRUE(late.state == healthy && lacks_history(late));
  (void)root.write("proc/sys/kernel/random/boot_id", "another");
  EXPECT_EQ(check(200'300, 60).state, healthy);
}

TEST_F(HealthHistory, AFileThatHoldsSomethingElseIsKept) {
  const auto file = root.write("state", "expect: {gpus: 8}\n");
  EXPECT_TRUE(lacks_history(check(1000, 1)) && lacks_history(check(1300, 1)));
  EXPECT_EQ(read_text_file(file, "file", Bytes{99}), "expect: {gpus: 8}\n");
}

TEST(OwnLosses, PacketsThatOtherSocketsLoseAreNoErrorOfTheCase) {
  for (const std::uint64_t own : {0U, 2U}) {
    TestCluster cluster;
    auto& placements =
        cluster.measure("benchmark: bw, size: 1MiB, expect: {no_new_errors: true}", 12)
            .front()
            .placements;
    placements[0].counters = {{own_sockets, {{Counter::retransmits, own}}},
                              {"tcp", {{Counter::sequence_errors, 90}}},
                              {"eth0", {{Counter::drops, 7}}}};
    EXPECT_EQ(outcome(cluster), own > 0 ? "inconclusive new-errors" : "healthy");
  }
}

}  // namespace
}  // namespace gpupath

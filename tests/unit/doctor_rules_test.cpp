// Each rule on a sick cluster, and on its healthy twin.
#include <set>

#include "base/files.hpp"
#include "readers/readers.hpp"
#include "test_cluster.hpp"

namespace gpupath::doctor {
namespace {

struct Twin {
  std::string rule;
  std::function<void(TestCluster&, bool sick)> prepare;
  int hosts = 2;
};

const std::string gpu0 = "0000:11:00.0";
const std::string nic0 = "0000:12:00.0";
const std::string copy = "benchmark: memcpy, direction: h2d, size: 64MiB, ";
const std::string large = "benchmark: bw, size: 1MiB";
const std::string all_pairs = "benchmark: bw, pattern: all-pairs";

template <typename Value, typename Given>
auto sets(const std::string& bus_id, std::optional<Value> PciFunction::*member, Given value) {
  return [=](TestCluster& cluster, bool sick) {
    if (sick) function_of(cluster.node(), bus_id).*member = Value(value);
  };
}

GpuState& state_of(TestCluster& cluster, int gpu) {
  return cluster.measure(copy + "gpus: {ids: [" + std::to_string(gpu) + "]}", 26)
      .front()
      .placements[0]
      .gpu_state.emplace();
}

std::vector<Twin> hardware_twins() {
  return {
      {"pcie-width", sets(nic0, &PciFunction::trained, PcieLink{4, 4})},
      {"pcie-speed", sets(gpu0, &PciFunction::trained, PcieLink{3, 16})},
      {"pcie-nic-slot",
       [](TestCluster& it, bool sick) {
         it.node().nics[0].line_rate = gigabits(sick ? 400 : 200);
       }},
      {"pcie-shared-uplink",
       [](TestCluster& it, bool sick) {
         it.node().gpus.push_back(two_socket().gpus[sick ? 3 : 1]);
       }},
      {"pcie-errors",
       [](TestCluster& it, bool sick) { state_of(it, 0).pcie_replays = sick ? 900 : 1; }},
      {"pcie-errors", sets(nic0, &PciFunction::aer_errors, 5000U)},
      {"pcie-ordering", sets(nic0, &PciFunction::relaxed_ordering, false)},
      {"pcie-ordering", sets(nic0, &PciFunction::max_read_request, 128U)},
      {"gdr-one-sided",
       [](TestCluster& it, bool sick) { it.node(1).gpus[0].gdr = it.node(1).gpus[1].gdr = !sick; }},
      {"gdr-gpu", [](TestCluster& it, bool sick) { it.node().gpus[0].gdr = !sick; }},
      {"gdr-module",
       [](TestCluster& it, bool sick) {
         it.node().peer_memory = false;
         it.node().gpus[0].dmabuf = !sick;
       }},
      {"gdr-distance", [](TestCluster& it,
                          bool sick) { it.node().nics[1].pci = it.node().nics[sick ? 0 : 1].pci; }},
      {"acs",
       [](TestCluster& it, bool sick) {
         function_of(it.node(), sick ? "0000:82:00.0" : "0000:20:01.0").acs_redirect = true;
       }},
      {"iommu", sets(gpu0, &PciFunction::iommu_translates, true)},
      {"bar1", sets(gpu0, &PciFunction::bar1, Bytes{256U << 20U})},
      {"memlock",
       [](TestCluster& it, bool sick) {
         it.node().memlock = Bytes{sick ? 65536 : std::uint64_t{1} << 36U};
       }},
  };
}

std::vector<Twin> state_twins() {
  return {
      {"nvlink-down",
       [](TestCluster& it, bool sick) {
         auto& state = state_of(it, 0);
         state.nvlinks = 12;
         state.nvlinks_up = sick ? 10 : 12;
       }},
      {"port-down",
       [](TestCluster& it, bool sick) {
         it.node().nics[1].state = sick ? PortState::down : PortState::active;
       }},
      {"bond-degraded",
       [](TestCluster& it, bool sick) {
         it.node().nics[0].bond_ports = 2;
         it.node().nics[0].bond_members = sick ? 1 : 2;
       }},
      {"port-rate",
       [](TestCluster& it, bool sick) { it.node().nics[1].line_rate = gigabits(sick ? 25 : 100); }},
      {"mtu", [](TestCluster& it, bool sick) { it.node().nics[1].mtu = sick ? 1024 : 4096; }},
      {"roce-gid",
       [](TestCluster& it, bool sick) {
         it.measure(large, 12).front().placements[0].env["UCX_IB_GID_INDEX"] = sick ? "0" : "1";
       }},
      {"memory-channels",
       [](TestCluster& it, bool sick) {
         it.node().memory_controllers[1].count = sick ? 512 : 1024;
       }},
      {"cpu-governor",
       [](TestCluster& it, bool sick) {
         it.node().system["governor"] = sick ? "powersave" : "performance";
       }},
      {"gpu-throttling",
       [](TestCluster& it, bool sick) {
         state_of(it, 0).throttle_reasons = sick ? Words{"thermal"} : Words{};
       }},
      {"driver-hang",
       [](TestCluster& it, bool sick) {
         it.node().health.driver_hang = sick ? "no answer in 19 s" : "";
       }},
      {"port-flapping",
       [](TestCluster& it, bool sick) {
         it.node().health.events = {{KernelEvent::Kind::link_down, nic0, 0, sick ? 8U : 2U}};
       }},
      {"odd-node",
       [](TestCluster& it, bool sick) { it.node(2).cuda_driver = sick ? "11.2" : "12.9"; }, 3},
  };
}

std::vector<Twin> result_twins() {
  return {
      {"cuda-aware",
       [](TestCluster& it, bool sick) {
         fail(it.measure(large + ", memory: D-D", 1).front(), Status::skipped, "any text",
              sick ? Cause::no_gpu_support : Cause::other);
       }},
      {"silent-fallback",
       [](TestCluster& it, bool sick) {
         it.measure(large + ", memory: D-H, transport: " + (sick ? "auto" : "staged"), 11)
             .front()
             .paths[0]
             .sender = Path::staged;
       }},
      {"silent-fallback",
       [](TestCluster& it, bool sick) {
         it.measure(large + ", transport: " + (sick ? "auto" : "tcp"), 3).front().paths[0] = {
             Path::tcp, Path::tcp, Path::tcp};
       }},
      {"p2p-unsupported",
       [](TestCluster& it, bool sick) {
         fail(it.measure("benchmark: peer", 20).front(), Status::skipped, "any text",
              sick ? Cause::no_peer_access : Cause::other);
       }},
      {"p2p-broken",
       [](TestCluster& it, bool sick) {
         fail(it.measure(std::string("benchmark: peer, peer_access: ") + (sick ? "on" : "off"), 20)
                  .front(),
              Status::failed, "any text", Cause::hung);
       }},
      {"p2p-slow",
       [](TestCluster& it, bool sick) {
         it.measure("benchmark: peer, peer_access: on", sick ? 0.01 : 9);
         it.measure("benchmark: peer, peer_access: off", 10);
       }},
      {"unstable-flow",
       [](TestCluster& it, bool sick) {
         auto& timing = *it.measure(large, 12).front().timing;
         for (int step = 1; step <= 12; ++step) timing.sample_ends.emplace_back(step);
         timing.samples[2] *= 3;
         timing.samples[7] *= sick ? 3 : 1;
       }},
  };
}

std::vector<Twin> copy_twins() {
  return {
      {"numa-remote",
       [](TestCluster& it, bool sick) {
         it.measure(copy + "gpus: {ids: [0]}, numa: " + (sick ? "local" : "remote"), 20)
             .front()
             .placements[0]
             .page_numa = {0};
       }},
      {"shared-core",
       [](TestCluster& it, bool sick) {
         auto& placements = it.measure(copy + "gpus: all", 50).front().placements;
         placements[0].cpus = {3};
         placements[1].cpus = {sick ? 3U : 4U};
       }},
      {"pageable-copies",
       [](TestCluster& it, bool sick) {
         it.measure(copy + "gpus: all, host_memory: pageable", 20);
         it.measure("benchmark: host-memory, threads: all", sick ? 35 : 100);
       }},
      {"copy-stalls",
       [](TestCluster& it, bool sick) {
         auto& copies = it.measure(copy + "gpus: {ids: [0]}", 26).front().timing->single_operations;
         for (const double time : {0.0025, 0.0025, sick ? 0.4 : 0.004}) copies.add(Seconds{time});
       }},
  };
}

std::vector<Twin> figure_twins() {
  return {
      {"curve-cliff",
       [](TestCluster& it, bool sick) {
         it.measure("benchmark: bw, size: 8KiB", 10);
         it.measure("benchmark: bw, size: 16KiB", sick ? 3 : 8);
       }},
      {"above-ceiling", [](TestCluster& it, bool sick) { it.measure(large, sick ? 36 : 12.3); }},
      {"below-ceiling", [](TestCluster& it, bool sick) { it.measure(large, sick ? 9 : 11.5); }},
      {"device-below-host",
       [](TestCluster& it, bool sick) {
         it.measure(large, 12);
         it.measure(large + ", memory: D-D", sick ? 6 : 11);
       }},
      {"collective-below-pairs",
       [](TestCluster& it, bool sick) {
         it.measure(large, 12);
         it.measure("benchmark: allreduce, size: 64MiB", sick ? 3 : 9);
       }},
      {"gpu-contention",
       [](TestCluster& it, bool sick) {
         it.measure(copy + "gpus: each", 26);
         for (auto& each : it.measure(copy + "gpus: all", sick ? 33 : 50))
           each.timing->flows = {{"GPU0:h2d", 0, sick ? 9.0 : 6.0},
                                 {"GPU1:h2d", 1, sick ? 3.0 : 6.0}};
       }},
      {"slow-gpu",
       [](TestCluster& it, bool sick) {
         it.measure(copy + "gpus: each", [&](const Case& each) {
           return sick && each.participants[0].rank == 3 ? 13 : 26;
         });
       }},
  };
}

bool involves(const Case& subject, const std::string& host) {
  return std::ranges::count(hosts_of(subject), host) > 0;
}

/// Each healthy twin is another fault, or a slowness that goes away when the pair is alone.
std::vector<Twin> fleet_twins() {
  const auto at = [](bool slow) { return slow ? 5.0 : 12.0; };
  const auto one_link = [](const Case& each) { return involves(each, "a") && involves(each, "c"); };
  return {
      {"slow-host",
       [=](TestCluster& it, bool sick) {
         it.measure(all_pairs, [&](const Case& each) {
           return at(sick ? involves(each, "c") : one_link(each));
         });
       },
       5},
      {"slow-host",
       [=](TestCluster& it, bool sick) {
         it.measure(all_pairs, [&](const Case& each) {
           return at(involves(each, "c") && (sick || !is_retest(each)));
         });
       },
       5},
      {"slow-in-company",
       [=](TestCluster& it, bool sick) {
         it.measure(all_pairs,
                    [&](const Case& each) { return at(involves(each, "c") && !is_retest(each)); });
         // The twin keeps one partner's retests, which clear the host.
         std::erase_if(it.run.measurements, [&](const Measurement& each) {
           return is_retest(each.subject) && (sick || !one_link(each.subject));
         });
       },
       6},
      {"slow-link",
       [=](TestCluster& it, bool sick) {
         it.measure(all_pairs, [&](const Case& each) {
           return at(sick ? one_link(each) : involves(each, "c"));
         });
       },
       5},
      {"slow-switch",
       [=](TestCluster& it, bool sick) {
         for (std::size_t host = 0; host < 6; ++host)
           it.node(host).leaf_switch = "leaf" + std::to_string(host / 2);
         it.measure(all_pairs, [&](const Case& each) {
           return at(sick ? involves(each, "a") != involves(each, "b") : involves(each, "a"));
         });
       },
       6},
  };
}

std::vector<Twin> all_twins() {
  auto all = hardware_twins();
  for (const auto& more :
       {state_twins(), result_twins(), copy_twins(), figure_twins(), fleet_twins()})
    all.insert(all.end(), more.begin(), more.end());
  return all;
}

TEST(Rules, AHealthyMachineHasNoFindingAndNothingUnchecked) {
  TestCluster cluster;
  cluster.measure(large + ", memory: [H-H, D-D]", 12);
  const auto diagnosis = diagnose(analysis::summarize(cluster.run));
  for (const auto& each : diagnosis.findings) ADD_FAILURE() << each.rule << ": " << each.evidence;
  for (const auto& each : diagnosis.unchecked) ADD_FAILURE() << each.what;
}

TEST(Rules, EachFiresOnItsSickTwinAndNotOnItsHealthyOne) {
  for (const auto& twin : all_twins()) {
    for (const bool sick : {true, false}) {
      TestCluster cluster(healthy_hosts(twin.hosts));
      twin.prepare(cluster, sick);
      EXPECT_EQ(std::ranges::count(cluster.findings(), twin.rule, &Finding::rule) > 0, sick)
          << twin.rule;
    }
  }
}

/// Healthy fixtures, and the change that makes them sick.
struct PastedTwin {
  std::string rule;
  Words files;
  std::string healthy;
  std::string sick;
};

std::vector<PastedTwin> pasted_twins() {
  return {
      {"nccl-sockets", {"nccl-log"}, "NET/IB/0/GDRDMA", "NET/Socket/0"},
      {"nccl-no-gdr", {"nccl-log"}, "/GDRDMA", ""},
      {"nccl-topo-file",
       {"nccl-log"},
       "Connected all rings",
       "Could not open XML topology file /opt/topo.xml : Permission denied"},
      {"no-subnet-manager", {"ibstat"}, "Active", "Initializing"},
      {"port-rate", {"ibstatus"}, "400 Gb/sec (4X", "100 Gb/sec (1X"},
      {"port-rate", {"ethtool"}, "Speed: 100000", "Speed: 25000"},
      {"mtu", {"ibv-devinfo"}, "4096", "1024"},
      {"gdr-module", {"lsmod"}, "nvidia_peermem         16384  0\n", ""},
      {"iommu", {"kernel"}, "Passthrough", "Translated"},
      {"pcie-width",
       {"kernel"},
       " (8.0 GT/s PCIe x8 link)",
       ", limited by 8.0 GT/s PCIe x8 link at 0000:3a:00.0 (capable of 126.016 Gb/s with 8.0 GT/s "
       "PCIe x16 link)"},
      {"pcie-width",
       {"query"},
       "Current                   : 16x",
       "Current                   : 8x"},
      {"pcie-speed", {"lspci-fragment"}, "32GT/s (ok)", "16GT/s"},
      {"xid", {"kernel"}, "): 31,", "): 79,"},
      {"gpu-lost", {"query"}, ": None", ": Reset"},
      {"gpu-ecc", {"query"}, "Uncorrectable            : 0", "Uncorrectable            : 3"},
      {"gpu-remap", {"query"}, "Occurred        : No", "Occurred        : Yes"},
      {"gpu-throttling", {"query"}, "Not Active", "Active"},
      {"fabric-manager", {"query"}, "Completed", "In Progress"},
      {"nvlink-down", {"nvlink"}, "25.01 GB/s", "<inactive>"},
      {"copy-asymmetry", {"bandwidth-test"}, "26.1", "9.1"},
      {"p2p-slow", {"p2p-test"}, "12.50", "0.50"},
      {"curve-cliff", {"osu-collective"}, "16.00", "160.00"},
      {"curve-decline",
       {"osu"},
       "20000.00\n131072              21000.00\n262144              22000.00\n524288              "
       "23000.00",
       "60000.00\n131072 48000.00\n262144 38000.00\n524288 30000.00"},
      {"against-links", {"osu", "ibdev2netdev", "ethtool"}, "Speed: 100000", "Speed: 400000"},
      {"side-by-side", {"perftest", "nccl-tests"}, "196.00", "796.00"},
  };
}

TEST(Rules, EachFiresOnItsSickPasteAndNotOnItsHealthyOne) {
  for (const auto& twin : pasted_twins()) {
    std::string text;
    for (const auto& name : twin.files)
      text += read_text_file(FIXTURES "/pastes/" + name + ".txt", "paste", Bytes{1U << 20U});
    for (const bool sick : {false, true}) {
      if (sick) text.replace(text.find(twin.healthy), twin.healthy.size(), twin.sick);
      readers::ImportedResults imported;
      readers::read_paste("paste", text, imported);
      const auto findings =
          diagnose(analysis::summarize(readers::as_run(imported, std::nullopt)), imported.pasted)
              .findings;
      const auto fires = [&](const Finding& each) {
        return each.rule == twin.rule && (each.severity != Severity::note || twin.rule == "mtu");
      };
      EXPECT_EQ(std::ranges::any_of(findings, fires), sick)
          << twin.rule << " on " << twin.files.front();
    }
  }
}

TEST(Rules, EachHasTwinsAndAnEntryInTheManual) {
  // doctor_cases_test.cpp and the threads among the fixtures have these.
  std::set<std::string> tested{"incast", "incast-cleared", "polling", "cpu-cost", "unequal-ports"};
  for (const auto& twin : pasted_twins()) tested.insert(twin.rule);
  for (const auto& twin : all_twins()) tested.insert(twin.rule);
  const auto manual = read_text_file(FIXTURES "/../../docs/doctor.md", "manual", Bytes{1U << 20U});
  for (const auto& rule : rule_names()) {
    EXPECT_THAT(tested, Contains(rule));
    EXPECT_TRUE(contains(manual, "| `" + rule + "` |")) << rule;
  }
}

TEST(Rules, StallsOfPageableThreadsAreNotBlamedOnOtherWork) {
  const auto fix_for = [](const std::string& settings) {
    TestCluster cluster(healthy_hosts(1));
    auto& copies = cluster.measure(copy + "gpus: {ids: [0]}, threads: 2, " + settings, 26)
                       .front()
                       .timing->single_operations;
    for (const double time : {0.0025, 0.0025, 4.0}) copies.add(Seconds{time});
    return cluster.findings().at(0).fix;
  };
  EXPECT_THAT(fix_for("host_memory: pageable"), HasSubstr("take turns"));
  EXPECT_THAT(fix_for("host_memory: pinned"), HasSubstr("other work"));
}

TEST(Rules, ASlowNicOrGpuIsToldFromASlowHost) {
  const auto subject_when = [](const std::function<bool(const Case&)>& slow) {
    TestCluster cluster(healthy_hosts(5));
    cluster.measure(all_pairs + ", memory: [H-H, D-D]",
                    [&](const Case& each) { return involves(each, "c") && slow(each) ? 5 : 12; });
    return cluster.findings().at(0).subject;
  };
  EXPECT_EQ(subject_when([](auto&) { return true; }), "c");
  EXPECT_EQ(subject_when([](auto& each) { return each.messages()->rail == 1; }),
            "the NIC of rail 1 on c");
  EXPECT_EQ(
      subject_when([](auto& each) { return each.messages()->rail == 1 && !gpus_of(each).empty(); }),
      "the GPU of rail 1 on c");
}

}  // namespace
}  // namespace gpupath::doctor

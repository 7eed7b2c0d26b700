// The logs here are invented, in the layouts of UCX 1.13 to 1.22.
#include "base/files.hpp"
#include "fabric/observation.hpp"
#include "fabric/path_check.hpp"
#include "fabric/ucx/protocol.hpp"
#include "support.hpp"

namespace gpupath::fabric {
namespace {

constexpr Bytes large{1U << 20U};
const std::string rc = "rc_mlx5/mlx5_0:1";

std::string table(const std::string& operation, const Words& rows,
                  const std::string& endpoint = "inter-node cfg#1") {
  std::string text = "+---+\n| ucp_context_0 " + endpoint + " |\n| " + operation +
                     " |\n| Range | Description | Config |\n";
  for (const auto& row : rows) text += "[1.0] [a:7:0]   | " + row + " |\n";
  return text;
}

std::string sends(const std::string& memory, const std::string& guess,
                  const std::string& lanes = rc) {
  return table("tagged message by ucp_tag_send*(multi) from " + memory,
               {"0..8191 | eager copy-in copy-out | " + lanes,
                "8K..inf | (?) rendezvous " + guess + " | " + lanes});
}

std::string fetches(const std::string& ends, const std::string& protocol,
                    const std::string& lanes = rc) {
  return table("rendezvous data fetch(multi) into " + ends,
               {"0 | no data fetch | ", "1..inf | " + protocol + " | " + lanes});
}

Evidence evidence_of(const std::string& log) {
  Evidence result;
  for (const auto& line : split(log, '\n')) result.report.add(line);
  return result;
}

std::string seen(const std::string& memory, const Evidence& sender, const Evidence& receiver = {},
                 Bytes size = large, Scope scope = Scope::inter_node) {
  const auto path = observe({size, parse_memory_pair(memory), scope}, sender, receiver);
  return join(Words{name_of(path.sender), name_of(path.receiver), name_of(path.carrier)}, " ");
}

const std::string direct = "zero-copy read from remote";

TEST(Observe, ADirectReadByTheNicIsGdrOnlyOnTheSidesWithDeviceMemory) {
  const auto sender = evidence_of(sends("cuda/GPU0", direct));
  EXPECT_EQ(seen("D-D", sender, evidence_of(fetches("cuda/GPU1 from cuda/dev[0]", direct))),
            "gdr gdr rdma");
  EXPECT_EQ(seen("D-H", sender, evidence_of(fetches("host memory from cuda", direct))),
            "gdr rdma rdma");
}

TEST(Observe, CudaIpcBetweenHostsIsMultiNodeNvLink) {
  EXPECT_EQ(seen("D-D", evidence_of(sends("cuda/GPU0", direct, "cuda_ipc/cuda"))),
            "mnnvl mnnvl mnnvl");
}

TEST(Observe, EachSizeHasItsOwnPath) {
  const auto sender = evidence_of(sends("cuda/GPU0", direct));
  EXPECT_EQ(seen("D-D", sender, {}, Bytes{8191}), "eager eager rdma");
  EXPECT_EQ(seen("D-D", sender, {}, Bytes{8192}), "gdr gdr rdma");
}

TEST(Observe, TheReceiverOverrulesTheSendersGuess) {
  EXPECT_EQ(seen("D-D", evidence_of(sends("cuda/GPU0", direct)),
                 evidence_of(fetches("cuda/GPU1 from cuda",
                                     "pipeline read from remote, cuda_copy, frag host"))),
            "gdr staged rdma");
}

TEST(Observe, TheSenderOverrulesTheReceiversGuess) {
  const auto writes = table("rendezvous data send(multi) from cuda/GPU0 to cuda",
                            {"0..inf | cuda_copy, fenced write to remote, frag host | " + rc});
  EXPECT_EQ(
      seen("D-D", evidence_of(sends("cuda/GPU0", direct) + writes),
           evidence_of(fetches("cuda/GPU1 from cuda", "(?) zero-copy fenced write to remote"))),
      "staged gdr rdma");
}

TEST(Observe, ZeroCopyOverTcpIsNeverGdrAndABounceOnTheDeviceIsNotStaging) {
  EXPECT_EQ(seen("D-D", evidence_of(sends("cuda/GPU0", direct, "tcp/eth0"))), "staged staged tcp");
  EXPECT_EQ(seen("D-D", evidence_of(sends(
                            "cuda/GPU0",
                            "cuda_copy, fenced write to remote, frag cuda, cuda_copy, frag cuda"))),
            "gdr gdr rdma");
  EXPECT_EQ(seen("D-D", evidence_of(sends("cuda/GPU0", "fragmented copy-in copy-out"))),
            "staged staged rdma");
}

TEST(Observe, WithoutEvidenceOrWithUnlikePeersItIsUnknown) {
  EXPECT_EQ(seen("D-D", {}), "unknown unknown unknown");
  EXPECT_EQ(seen("D-H", evidence_of(sends("cuda/GPU0", direct))), "unknown unknown unknown");
  const auto other = table("tagged message by ucp_tag_send*(multi) from host memory",
                           {"0..inf | eager short | tcp/eth0"}, "inter-node cfg#2");
  EXPECT_EQ(seen("H-H", evidence_of(sends("host memory", direct) + other)),
            "unknown unknown unknown");
}

TEST(Observe, ByteCountersCanRefuteTheReport) {
  auto sender = evidence_of(sends("cuda/GPU0", direct));
  sender.sent = {100'000'000};
  sender.counters = {{"mlx5_0:1", {{Counter::tx_bytes, 104'000'000}}}};
  EXPECT_EQ(seen("D-D", sender), "gdr gdr rdma");
  sender.counters = {{"mlx5_0:1", {{Counter::tx_bytes, 4000}}},
                     {"eth0", {{Counter::tx_bytes, 104'000'000}}}};
  EXPECT_EQ(seen("D-D", sender), "unknown unknown unknown");
}

TEST(Observe, AnOldUcxGivesTheCarrierButNeverGdr) {
  auto sender = evidence_of(
      "[1.0] [a:7:0] ucp_worker.c:1 UCX  INFO    ep_cfg[1]: tag(self/memory0 cma/memory); \n"
      "[1.0] [a:7:0] ucp_worker.c:1 UCX  INFO    ep_cfg[2]: tag(rc_mlx5/mlx5_0:1 "
      "rc_mlx5/mlx5_1:1); ");
  EXPECT_EQ(seen("D-H", sender), "unknown rdma rdma");
  EXPECT_THAT(observe({large, {}}, sender, {}).evidence, HasSubstr("UCX 1.16 or later"));
  EXPECT_EQ(observe({large, {}}, sender, {}).rails, 2U);
  sender.env = {{"UCX_IB_GPU_DIRECT_RDMA", "no"}};
  EXPECT_EQ(seen("D-H", sender), "staged rdma rdma");
}

TEST(LogReader, UnusedVariablesAreReadInBothWordings) {
  EXPECT_THAT(evidence_of("[1] [a:1:0] parser.c:1 UCX  WARN  unused environment variables: UCX_A "
                          "(maybe: UCX_B?); UCX_C\n"
                          "[1] [a:1:0] parser.c:1 UCX  WARN  unused env variable: UCX_D (set "
                          "UCX_WARN_UNUSED_ENV_VARS=n to suppress this warning)")
                  .report.unused_variables,
              ElementsAre("UCX_A (maybe: UCX_B?)", "UCX_C", "UCX_D"));
}

class SharedLogs : public testing::Test {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(directory)) GTEST_SKIP() << "needs ../shared/data";
  }
  /// By "host:pid", since these logs interleave the ranks' lines.
  [[nodiscard]] std::map<std::string, UcxReport> read(const std::string& name) const {
    std::map<std::string, UcxReport> reports;
    for (const auto& line : split(read_text_file(directory / name, "log", large), '\n')) {
      const auto open = line.find("] [");
      const auto fields = open == std::string::npos ? Words{} : split(line.substr(open + 3), ':');
      reports[fields.size() > 2 ? fields[0] + ":" + std::string(trim(fields[1])) : ""].add(line);
    }
    std::erase_if(reports, [](const auto& entry) {
      return entry.second.tables.empty() && entry.second.endpoints.empty();
    });
    return reports;
  }

  std::filesystem::path directory = SHARED_DATA "/peer-output/ucx";
};

TEST_F(SharedLogs, InterleavedRanksAreToldApart) {
  const auto reports = read("osu-rc_mlx5-host-and-cuda-pipeline.txt");
  ASSERT_THAT(reports, ElementsAre(Key("node01:42"), Key("node02:43")));
  const Evidence sender{reports.at("node02:43")};
  EXPECT_EQ(seen("H-H", sender), "rdma rdma rdma");
  EXPECT_EQ(seen("D-D", sender, {}, Bytes{811'555}), "eager eager rdma");
  EXPECT_EQ(seen("D-D", sender, {}, Bytes{811'556}), "staged staged rdma");
}

TEST_F(SharedLogs, TwoRailsAndIpcBetweenNodes) {
  const auto path = observe({large, parse_memory_pair("D-D")},
                            {read("staged-two-rails.txt").begin()->second}, {});
  EXPECT_EQ(path.overall(), Path::staged);
  EXPECT_EQ(path.rails, 2U);
  EXPECT_THAT(path.devices, ElementsAre("rc_mlx5/mlx5_0:1", "rc_mlx5/mlx5_1:1"));
  const auto ipc = read("cuda_ipc-inter-node-mnnvl.txt").begin()->second.tables.at(0);
  EXPECT_EQ(interpret(*ipc.row_for(large)).carrier, Path::ipc);
  EXPECT_THAT(interpret(*ipc.row_for(Bytes{0})).lanes, ElementsAre("rc_mlx5/mlx5_2:1"));
}

Measurement judged(const std::string& memory, const ObservedPath& path) {
  auto node = two_socket("a");
  node.peer_memory = false;
  for (auto& gpu : node.gpus) gpu.dmabuf = true;
  const auto plan =
      plan_of("benchmark: bw, transport: gdr, memory: " + memory, {node, two_socket("b")});
  auto measurement = measured_at(plan.cases.at(0), 1);
  measurement.paths = {path};
  enforce_path(plan.cluster, measurement);
  return measurement;
}

TEST(Rating, GdrThatWasStagedFailsAndNamesWhatIsMissing) {
  const auto result = judged("D-D", {Path::staged, Path::gdr, Path::rdma});
  EXPECT_EQ(result.status, Status::failed);
  EXPECT_FALSE(result.timing);
  EXPECT_THAT(result.reason.text, AllOf(HasSubstr("a GPU0 was staged over rdma"),
                                        HasSubstr("modprobe nvidia_peermem")));
  EXPECT_EQ(judged("H-H", {Path::tcp, Path::tcp, Path::tcp}).status, Status::failed);
}

TEST(Rating, GdrBindsOnlyDeviceMemoryAtRendezvousSizes) {
  EXPECT_EQ(judged("D-H", {Path::gdr, Path::rdma, Path::rdma}).status, Status::ok);
  EXPECT_EQ(judged("D-D", {Path::eager, Path::eager, Path::rdma}).status, Status::ok);
  EXPECT_EQ(judged("H-H", {Path::rdma, Path::rdma, Path::rdma}).status, Status::ok);
}

TEST(Rating, AGpuThatCannotDoGdrIsSkippedBeforeLaunchAndTheOtherSideStillRuns) {
  auto consumer = two_socket("b");
  for (auto& gpu : consumer.gpus) gpu.name = "GeForce GTX 1650";
  const auto plan =
      plan_of("benchmark: bw, transport: gdr, memory: [D-H, D-D]", {two_socket("a"), consumer});
  EXPECT_THAT(series_of(plan), ElementsAre(StartsWith("bw D-H")));
  EXPECT_EQ(plan.skipped.at(0).reason.text, "the GeForce GTX 1650 in b cannot do GPUDirect RDMA");
}

TEST(LogReader, ALaneThatLostItsDeviceStillNamesItsCarrier) {
  fabric::Evidence evidence_of;
  evidence_of.report.add("[1.0] [a:1:0] ucp_worker.c:1 UCX  INFO  ep_cfg[1]: tag(tcp);");
  EXPECT_EQ(
      fabric::observe({Bytes{8}, {}, Scope::inter_node, false}, evidence_of, evidence_of).carrier,
      Path::tcp);
}

}  // namespace
}  // namespace gpupath::fabric

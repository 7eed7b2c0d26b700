#include "support.hpp"
#include "topology/available_memory.hpp"

namespace gpupath {
namespace {

Words gpu_sets_of(const std::string& test, const Node& node = two_socket()) {
  Words sets;
  for (const auto& subject : plan_of(test, {node}).cases) {
    auto& text = sets.emplace_back();
    for (const auto gpu : gpus_of(subject)) text += std::to_string(gpu);
  }
  return sets;
}

Case memcpy_case(const std::string& settings) {
  return plan_of("benchmark: memcpy, direction: h2d, gpus: {ids: [2]}, " + settings).cases.at(0);
}

std::string reason(const std::string& test, const Node& node = two_socket()) {
  return plan_of(test, {node}).skipped.at(0).reason.text;
}

TEST(GpuSets, AreEachAloneAndThenMoreAtOnce) {
  EXPECT_THAT(gpu_sets_of("benchmark: memcpy, direction: h2d"),
              ElementsAre("0", "1", "2", "3", "01", "012", "0123"));
  EXPECT_THAT(gpu_sets_of("benchmark: memcpy, direction: h2d, gpus: pairs"),
              ElementsAre("01", "02", "03", "12", "13", "23"));
}

TEST(GpuSets, ASpreadSweepTakesTheOtherSocketFirst) {
  EXPECT_THAT(gpu_sets_of("benchmark: memcpy, direction: h2d, gpus: sweep, fill: spread"),
              ElementsAre("0", "02", "012", "0123"));
}

TEST(GpuSets, PeerPatternsPutTheSourceOrHubFirst) {
  EXPECT_THAT(gpu_sets_of("benchmark: peer, gpus: {ids: [0, 1, 3]}, pattern: [matrix, one-to-all]"),
              ElementsAre("01", "03", "10", "13", "30", "31", "013", "103", "301"));
}

TEST(NumaSides, AreSeenFromTheGpu) {
  const auto nodes = [](const std::string& side) {
    return memcpy_case("numa: " + side).participants.at(0).memory_nodes;
  };
  EXPECT_THAT(nodes("local"), ElementsAre(0));
  EXPECT_THAT(nodes("remote"), ElementsAre(4));
  EXPECT_THAT(nodes("interleaved"), ElementsAre(0, 4));
  EXPECT_THAT(nodes("4"), ElementsAre(4));
  EXPECT_THAT(reason("benchmark: memcpy, numa: 1"), HasSubstr("no memory on NUMA node 1"));
}

TEST(Loads, TakeTheirCpusAndMayOutnumberThem) {
  const auto everywhere = memcpy_case("load: {kind: cpu, threads: 2x}").local()->load.value();
  EXPECT_EQ(everywhere.workers, 32U);
  EXPECT_THAT(memcpy_case("load: {kind: cpu, placement: ranks}").local()->load->cpus,
              ElementsAre(0, 1, 8, 9));
  const auto apart = memcpy_case("load: {kind: memory, placement: apart}");
  EXPECT_THAT(apart.participants.at(0).cpus, ElementsAre(0, 8));
  EXPECT_EQ(format_ranges(apart.local()->load->cpus), "1-7,9-15");
}

TEST(HostMemory, TakesACoreForEachThreadBeforeAnySibling) {
  Words cpus;
  for (const auto& subject : plan_of("benchmark: host-memory, kernel: copy, size: 1MiB").cases) {
    cpus.push_back(format_ranges(subject.participants.at(0).cpus));
  }
  EXPECT_THAT(cpus, ElementsAre("0", "0-1", "0-3", "4", "4-5", "4-7"));
}

TEST(Fitting, WhatWouldNotFitIsSkippedWithTheSizes) {
  auto node = two_socket();
  EXPECT_EQ(reason("benchmark: memcpy, gpus: all, size: 40GiB"),
            "needs 160 GiB of host memory, and fixture has 128 GiB");
  EXPECT_EQ(reason("benchmark: memcpy, gpus: all, numa: 4, size: 20GiB"),
            "needs 80.0 GiB on NUMA node 4 of fixture, which has 64.0 GiB");
  node.gpus[0].memory = Bytes{1U << 30U};
  EXPECT_EQ(reason("benchmark: memcpy, direction: both, streams: 2, size: 512MiB", node),
            "needs 2.00 GiB on GPU0 of fixture, which has 1.00 GiB");
  node.available_memory = Bytes{1U << 30U};
  EXPECT_THAT(reason("benchmark: memcpy, load: memory", node),
              StartsWith("needs 2.00 GiB of host memory"));
}

TEST(Fitting, AvailableMemoryIsTheLeastOfTheMachineAndEachCgroup) {
  const TemporaryDirectory root;
  (void)root.write("proc/meminfo", "MemTotal: 900 kB\nMemAvailable:   100 kB\n");
  EXPECT_EQ(topology::available_memory(root / ""), Bytes{102'400});
  (void)root.write("proc/self/cgroup", "0::/job/step\n");
  (void)root.write("sys/fs/cgroup/job/step/memory.max", "max\n");
  (void)root.write("sys/fs/cgroup/job/memory.max", "50000\n");
  (void)root.write("sys/fs/cgroup/job/memory.stat", "anon 8000\nfile 30000\n");
  EXPECT_EQ(topology::available_memory(root / ""), Bytes{42'000});
}

TEST(Obstacles, NameWhatNoMachineCanDo) {
  EXPECT_THAT(reason("benchmark: memcpy, engine: sm, host_memory: pageable"),
              HasSubstr("cannot reach pageable"));
  EXPECT_THAT(reason("benchmark: peer, engine: sm, peer_access: off"),
              HasSubstr("without peer access"));
}

}  // namespace
}  // namespace gpupath

#include "report/sections/ticket.hpp"
#include "store/results_directory.hpp"
#include "test_cluster.hpp"

namespace gpupath {
namespace {

/// Four hosts with two GPUs and two 100 Gb/s rails each. In the sick one, a NIC of gpu3 has trained
/// at x4, which carries 7.5 GB/s.
TestCluster demo_cluster(bool is_sick) {
  TestCluster cluster({healthy("gpu1"), healthy("gpu2"), healthy("gpu3"), healthy("gpu4")});
  auto& narrow = cluster.node(2).nics.back();
  if (is_sick) {
    function_of(cluster.node(2), narrow.pci.bus_id).trained = PcieLink{4, 4};
    narrow.pci.link = PcieLink{4, 4}.rate();
  }
  auto& info = cluster.run.info;
  const auto uses_it = [&](const Participant& who) {
    return is_sick && who.host == "gpu3" && info.cluster.ranks[who.rank].nic == 1U;
  };
  unsigned count = 0;
  const auto near = [&](double figure) { return figure * (1 - 0.002 * (++count * 7 % 5)); };
  cluster.measure("benchmark: bw, pattern: all-pairs, memory: D-D, size: 4MiB",
                  [&](const Case& subject) {
                    return near(std::ranges::any_of(subject.participants, uses_it) ? 6.7 : 11.9);
                  });
  cluster.measure("benchmark: memcpy, gpus: each, direction: h2d, size: 256MiB",
                  [&](const Case& /*subject*/) { return near(26); });
  info.name = "demo";
  info.label = "GENERATED";
  info.started = "2030-01-01T00:00:00Z";
  info.command = {"gpupath", "run", "acceptance"};
  info.config = "# The figures of this run are generated.\n";
  info.planned = static_cast<std::size_t>(std::ranges::count_if(
      cluster.run.measurements, [](const Measurement& each) { return !is_retest(each.subject); }));
  return cluster;
}

// After `rm -r demo/*`, this makes the runs of `gpupath demo` again.
TEST(Demo, DISABLED_Write) {
  for (const std::string name : {"healthy", "sick"}) {
    const auto cluster = demo_cluster(name == "sick");
    store::ResultsWriter writer(SOURCE "/demo/" + name, cluster.run.info);
    for (const auto& each : cluster.run.measurements) writer.append(each);
  }
  EXPECT_EQ(store::read_run(SOURCE "/demo/sick").info.label, "GENERATED");
}

TEST(Demo, OnlyTheHostWithTheNarrowLinkIsDrained) {
  EXPECT_EQ(demo_cluster(false).verdict().state, analysis::State::healthy);
  EXPECT_EQ(demo_cluster(true).drained(), Words{"gpu3"});
}

TEST(Demo, HintsNameTheRunAndTheTicketACommandThatExists) {
  const auto summary = analysis::summarize(store::read_run(SOURCE "/demo/sick"));
  const auto verdict = analysis::judge(summary);
  EXPECT_THAT(report::Answer(verdict).command_on_run("check"),
              testing::ContainsRegex("^gpupath check .*/demo/sick"));
  EXPECT_THAT(report::ticket_for(verdict, "gpu3"),
              testing::Contains(testing::StartsWith("To repeat: gpupath run acceptance --hosts")));
}

}  // namespace
}  // namespace gpupath

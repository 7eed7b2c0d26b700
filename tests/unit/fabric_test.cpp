#include <rapidcheck.h>

#include <set>

#include "analysis/figures/summary.hpp"
#include "plan/launches.hpp"
#include "report/formats/formats.hpp"
#include "schedule/scheduler.hpp"
#include "support.hpp"
#include "topology/port_counters.hpp"

namespace gpupath {
namespace {

void expect_each_pair_once(std::size_t ends) {
  std::vector<bool> met(ends * ends);
  std::size_t meetings = 0;
  ASSERT_EQ(round_count(ends), ends % 2 == 0 ? ends - 1 : ends);
  for (std::size_t round = 0; round < round_count(ends); ++round) {
    std::vector<char> busy(ends);
    for (const auto link : pairings(ends, round)) {
      if (link.from >= link.to || link.to >= ends || busy[link.from]++ != 0 ||
          busy[link.to]++ != 0 || met[link.from * ends + link.to]) {
        FAIL() << ends << " ends, round " << round;
      }
      met[link.from * ends + link.to] = true;
      ++meetings;
    }
  }
  EXPECT_EQ(meetings, ends * (ends - 1) / 2);
}

TEST(Schedule, HasEachPairExactlyOnceInDisjointRounds) {
  for (const std::size_t ends : {2U, 3U, 4095U, 4096U}) expect_each_pair_once(ends);
  EXPECT_TRUE(rc::check([] { expect_each_pair_once(*rc::gen::inRange<std::size_t>(2, 300)); }));
}

Words links_in(const std::string& test, int count) {
  Words all;
  for (const auto& subject : plan_of("benchmark: bw, " + test, hosts(count)).cases) {
    Words links;
    for (const auto link : links_of(subject)) links.push_back(name_of(subject, link));
    all.push_back(join(links, " "));
  }
  return all;
}

// On the fixture, ranks 0 and 1 share mlx5_0, and 2 and 3 share mlx5_3.
TEST(Patterns, JoinMatchingRails) {
  EXPECT_THAT(links_in("pattern: multi-pair", 2),
              ElementsAre("a:0->b:4 a:1->b:5 a:2->b:6 a:3->b:7"));
  EXPECT_THAT(links_in("pattern: multi-pair", 1), ElementsAre("a:0->a:2 a:1->a:3"));
  EXPECT_THAT(links_in("pattern: ring, ranks: 1", 3), ElementsAre("a:0->b:4 b:4->c:8 c:8->a:0"));
  EXPECT_THAT(links_in("pattern: bisection", 4),
              ElementsAre("a:0->c:8 a:2->c:10 b:4->d:12 b:6->d:14"));
}

TEST(Patterns, IncastAndFanOutGrowByOneFlow) {
  EXPECT_THAT(links_in("pattern: incast, from: [a, c], to: b, memory: D-H", 3),
              ElementsAre("a:GPU0->b:4", "a:GPU0->b:4 c:GPU0->b:4"));
  EXPECT_THAT(links_in("pattern: fan-out", 3), ElementsAre("a:0->b:4", "a:0->b:4 a:0->c:8"));
}

TEST(Patterns, AllPairsCoversBothDirectionsOnEachRailOrASample) {
  EXPECT_EQ(case_count(plan_of("benchmark: bw, pattern: all-pairs", hosts(5))), 2U * 5 * 4);
  EXPECT_EQ(case_count(plan_of("benchmark: latency, pattern: all-pairs, memory: D-D", hosts(5))),
            4U * 5 * 4 / 2);
  EXPECT_EQ(
      case_count(plan_of("benchmark: bw, pattern: all-pairs, ranks: 1, rounds: 2", hosts(20))),
      2U * 20);
}

Words settings_of_first_rank(const std::string& config, const std::string& variable,
                             int count = 2) {
  Words values;
  for (const auto& each : plan::group_launches(
           plan::make_plan(config_from(config), topology::place_cluster(hosts(count))), {})) {
    values.push_back(each.transport + " " + lookup(each.setups[0].env, variable).value_or("-") +
                     " " + lookup(each.setups[1].env, variable).value_or("-"));
  }
  return values;
}

const std::string one_test = "\ntests: [{benchmark: bw, size: 1}]";

TEST(Transports, ChooseNicsAndRails) {
  EXPECT_THAT(
      settings_of_first_rank("transports: {rdma: {nic: [nearest, farthest, mlx5_3]}, two: {path: "
                             "rdma, rails: 2}, all: {path: rdma, nic: each}}" +
                                 one_test,
                             "UCX_NET_DEVICES"),
      ElementsAre("rdma+nic=nearest mlx5_0:1 mlx5_0:1", "rdma+nic=farthest mlx5_3:1 mlx5_3:1",
                  "rdma+nic=mlx5_3 mlx5_3:1 mlx5_3:1", "two mlx5_0:1,mlx5_3:1 mlx5_0:1,mlx5_3:1",
                  "all+nic=0 mlx5_0:1 mlx5_0:1", "all+nic=1 mlx5_3:1 mlx5_3:1"));
}

TEST(Transports, TakeAxesAndOverridesForEachHost) {
  EXPECT_THAT(
      settings_of_first_rank(
          "transports: {t: {traffic_class: [0x68, 0], hosts: {b: {traffic_class: 96}}}}" + one_test,
          "UCX_IB_TRAFFIC_CLASS"),
      ElementsAre("t+traffic_class=0x68 104 96", "t+traffic_class=0 0 96"));
  EXPECT_THAT(refusal([] {
                settings_of_first_rank("transports: {t: {hosts: {bb: {rails: 1}}}}" + one_test, "");
              }),
              HasSubstr("unknown host 'bb'; did you mean 'b'"));
}

TEST(Transports, ANicThatIsDownOrMissingSkipsTheCase) {
  const auto plan =
      plan::make_plan(config_from("transports: {rdma: {nic: mlx5_2}, many: {rails: 3}}" + one_test),
                      topology::place_cluster(hosts(2)));
  EXPECT_EQ(plan.skipped.at(0).reason.text,
            "a has no working 'mlx5_2' for rdma; it has mlx5_0:1, mlx5_3:1");
  EXPECT_THAT(plan.skipped.at(1).reason.text,
              HasSubstr("no host of this case has 3 working RDMA NICs"));
}

TEST(Transports, AHostWithFewerNicsThanRailsUsesWhatItHas) {
  auto nodes = hosts(2);
  nodes[0].nics.own().resize(1);
  const auto plan = plan::make_plan(config_from("transports: {rdma: {rails: 2}}" + one_test),
                                    topology::place_cluster(nodes));
  const auto setups = plan::group_launches(plan, {}).at(0).setups;
  EXPECT_EQ(setups[0].env.at("UCX_NET_DEVICES"), "mlx5_0:1");
  EXPECT_EQ(setups[1].env.at("UCX_NET_DEVICES"), "mlx5_0:1,mlx5_3:1");
}

TEST(Patterns, EveryGpuMeetsEveryNicAndThePartnerKeepsToItsNearest) {
  EXPECT_THAT(links_in("pattern: gpu-nic, memory: D-H, transport: rdma", 2),
              ElementsAre("a:GPU0->b:4", "a:GPU1->b:4", "a:GPU2->b:4", "a:GPU3->b:4", "a:GPU0->b:6",
                          "a:GPU1->b:6", "a:GPU2->b:6", "a:GPU3->b:6"));
}

std::string comparison(unsigned repeats, double gain) {
  const auto plan =
      plan::make_plan(config_from("transports: {mine: {env: {UCX_RNDV_THRESH: 1 k}}, auto: "
                                  "}\ntests: [{benchmark: bw, size: [1, 2, 4]}]"),
                      topology::place_cluster(hosts(2)));
  HeldRun run;
  for (unsigned repeat = 0; repeat < repeats; ++repeat) {
    for (const auto& subject : plan.cases) {
      const auto& transport = subject.messages()->transport;
      const double figure = transport.name == "auto" ? 10 : subject.size.count == 1 ? 5 : 10 * gain;
      auto& measurement =
          run.measurements.emplace_back(measured_at(subject, figure * (1 + 0.03 * repeat), repeat));
      measurement.placements.resize(2);
      for (auto& placement : measurement.placements) placement.env = transport.options.env;
    }
  }
  std::ostringstream table;
  report::print_table(table, run);
  return table.str();
}

TEST(TransportComparison, GivesTheCrossoverAndWhatToExport) {
  EXPECT_THAT(comparison(3, 2),
              AllOf(HasSubstr("Fastest: auto from 1 B, then mine from 2 B."),
                    HasSubstr("auto reached at least 50% of the best"),
                    HasSubstr("but loses at 1 B:\n    export UCX_RNDV_THRESH='1 k'\n")));
}

TEST(TransportComparison, AdvisesNothingWithinTheNoiseOrFromOneLaunch) {
  EXPECT_THAT(comparison(3, 1.05), Not(HasSubstr("beat")));
  EXPECT_THAT(comparison(1, 2), AllOf(HasSubstr("may beat"), Not(HasSubstr("export"))));
}

TEST(OverTime, RepeatedDipsAreUnstableAndOneIsNot) {
  analysis::Figures figures;
  figures.over_time.assign(20, 3);
  figures.over_time[4] = 1;
  EXPECT_FALSE(analysis::is_unstable(Metric::bandwidth, figures));
  figures.over_time[9] = 1.9;
  EXPECT_TRUE(analysis::is_unstable(Metric::bandwidth, figures));
}

TEST(Counters, CountWordsAsBytesAndHandleWrapsResetsAndGaps) {
  const TemporaryDirectory root;
  const auto read = [&](const Environment& port, const std::string& tcp,
                        const std::string& interface) {
    for (const auto& [name, value] : port)
      (void)root.write("sys/class/infiniband/mlx5_0/ports/1/" + name, value + "\n");
    (void)root.write("proc/net/snmp",
                     "Tcp: MaxConn OutSegs RetransSegs\nTcp: -1 " + tcp + " " + tcp + "\n");
    (void)root.write("proc/net/dev", "Inter-|\n face |\n  eth0:" + interface +
                                         "\n  idle: 5 1 0 0 0 0 0 0 5 1 0 0\n");
    return topology::read_counters(root / "", {});
  };
  const auto before = read({{"counters/port_xmit_data", "1000"},
                            {"hw_counters/packet_seq_err", "4294967290"},
                            {"hw_counters/out_of_sequence", "1"},
                            {"hw_counters/np_cnp_sent", "900"},
                            {"counters/symbol_error", "65535"},
                            {"counters/link_downed", "N/A (no PMA)"}},
                           "10", "1 1 0 0 0 0 0 0 100 1 0 2");
  const auto after = read({{"counters/port_xmit_data", "1250"},
                           {"hw_counters/packet_seq_err", "4"},
                           {"hw_counters/out_of_sequence", "3"},
                           {"hw_counters/np_cnp_sent", "2"}},
                          "17", "1 1 0 0 0 0 0 0 600 1 0 5");
  const PortCounts expected{
      {"mlx5_0:1", {{Counter::tx_bytes, 1000}, {Counter::sequence_errors, 12}}},
      {"tcp", {{Counter::tx_packets, 7}}},
      {"eth0", {{Counter::rx_bytes, 0}, {Counter::tx_bytes, 500}, {Counter::drops, 3}}}};
  EXPECT_EQ(topology::counted_between(before, after), expected);
}

TEST(Costs, ArePerGigabyteAndAHostsCountersCountOnce) {
  auto measurement =
      measured_at(plan_of("benchmark: bw, pattern: multi-pair, ranks: 2", hosts(2)).cases.at(0), 1);
  for (const auto& who : measurement.subject.participants) {
    auto& placement = measurement.placements.emplace_back();
    placement.hostname = who.host;
    placement.cpu_use = who.host == "a" ? CpuUse{Seconds{0.2}, Seconds{0.4}, {2'000'000'000}, {}}
                                        : CpuUse{Seconds{1}, {}, {}, {2'000'000'000}};
    placement.counters = {{"tcp", {{Counter::retransmits, 5}}}};
  }
  const Cluster nowhere;
  analysis::Ceilings ceilings(nowhere);
  const auto result = analysis::combine({&measurement, 1}, ceilings);
  EXPECT_DOUBLE_EQ(result.sender_cost->system.count(), 0.2);
  EXPECT_DOUBLE_EQ(result.receiver_cost->user.count(), 0.5);
  EXPECT_EQ(result.counts.find(Counter::retransmits), 10U);
}

}  // namespace
}  // namespace gpupath

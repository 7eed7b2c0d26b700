// What `gpupath locate` measures on fleets with a known truth, and its verdict.
#include <random>

#include "simulated_fleet.hpp"

namespace gpupath {
namespace {

using Speed = std::function<double(std::size_t from, std::size_t to, unsigned round)>;

report::Answer search(std::vector<Node> nodes, const Speed& speed) {
  SimulatedRun run(std::move(nodes), one_rail, Purpose::locate);
  return report::Answer(analysis::judge(run.run_pairs(speed)));
}

Speed slow_host(std::size_t host, double speed = 0.5) {
  return [=](auto from, auto to, auto) { return from == host || to == host ? speed : 1; };
}

TEST(Search, AHealthyFleetTakesOneRound) {
  for (const std::size_t hosts : {3U, 4U, 5U, 8U, 33U}) {
    const auto verdict = search(numbered_hosts(hosts), slow_host(hosts));
    EXPECT_EQ(verdict.rounds, 1U) << hosts;
    EXPECT_EQ(verdict.state, analysis::State::healthy) << hosts;
  }
}

TEST(Search, ASlowOrDeadHostIsNamedWhereverItLies) {
  for (std::size_t hosts = 3; hosts < 10; ++hosts) {
    SimulatedRun run(numbered_hosts(hosts), one_rail, Purpose::locate);
    for (std::size_t host = 0; host < hosts; ++host) {
      for (const double speed : {0.0, 0.5, 0.77}) {
        SCOPED_TRACE(fmt::format("host {} of {} at {}", host, hosts, speed));
        const auto verdict = analysis::judge(run.run_pairs(slow_host(host, speed)));
        ASSERT_THAT(verdict.hosts_in(analysis::State::faulty),
                    ElementsAre(fmt::format("n{}", host)));
        // The one pair that is left of three has nothing to be compared with.
        EXPECT_THAT(verdict.hosts_in(analysis::State::inconclusive),
                    SizeIs(hosts == 3 && speed == 0 ? 2 : 0));
        EXPECT_LE(run.launches, 4U);
      }
    }
  }
}

TEST(Search, ControlsTakeIdleHostsSoThatARoundOfRetestsIsOneStep) {
  for (const std::size_t hosts : {8U, 10U, 16U}) {
    SimulatedRun run(numbered_hosts(hosts), one_rail, Purpose::locate);
    for (std::size_t host = 0; host < hosts; ++host) {
      SCOPED_TRACE(fmt::format("host {} of {}", host, hosts));
      const auto& summary =
          run.run_pairs([&](auto /*from*/, auto to, auto) { return to == host ? 0.4 : 1; });
      EXPECT_THAT(analysis::judge(summary).hosts_in(analysis::State::faulty),
                  ElementsAre(fmt::format("n{}", host)));
      EXPECT_EQ(run.steps - run.planned_steps, run.launches - 1);
      std::map<unsigned, unsigned> controls;
      for (const auto& each : summary.retests)
        controls[each.subject.round] += each.subject.retest == Retest::control ? 1 : 0;
      EXPECT_THAT(controls, testing::Each(Pair(testing::_, testing::Ge(2U))));
    }
  }
}

TEST(Search, AHostThatIsInHalfOfThePairsDoesNotSetTheUsualFigure) {
  for (const auto purpose : {Purpose::locate, Purpose::benchmarks}) {
    SimulatedRun run(numbered_hosts(4), one_rail, purpose);
    for (const double once : {1.0, 0.82, 0.4}) {
      const auto verdict = analysis::judge(run.run_pairs([&](auto from, auto to, unsigned round) {
        return from == 0 || to == 0 ? 0.82 : from == 2 && to == 3 && round == 1 ? once : 1;
      }));
      EXPECT_THAT(verdict.hosts_in(analysis::State::faulty), ElementsAre("n0")) << once;
      EXPECT_THAT(verdict.hosts_in(analysis::State::healthy), SizeIs(3)) << once;
    }
  }
}

TEST(Search, NobodyIsBlamedForTwoHostsOrAFleetThatIsDead) {
  for (const auto& verdict : {search(numbered_hosts(2), slow_host(0, 0)),
                              search(numbered_hosts(16), [](auto...) { return 0.0; })}) {
    EXPECT_THAT(verdict.hosts_in(analysis::State::faulty), IsEmpty());
    EXPECT_THAT(verdict.hosts_in(analysis::State::healthy), IsEmpty());
  }
}

TEST(Search, AFaultThatComesAndGoesIsNamedAndOneStallIsCleared) {
  const auto in_rounds = [](unsigned every) {
    return search(numbered_hosts(16), [=](auto from, auto, unsigned round) {
      return from == 5 && round % every == 1 ? 0.5 : 1;
    });
  };
  EXPECT_THAT(in_rounds(2).hosts_in(analysis::State::faulty), ElementsAre("n5"));
  EXPECT_EQ(in_rounds(100).state, analysis::State::healthy);
}

TEST(Search, ASlowSwitchOrLinkIsToldFromItsHosts) {
  auto nodes = numbered_hosts(24);
  for (std::size_t host = 0; host < nodes.size(); ++host)
    nodes[host].leaf_switch = fmt::format("leaf{}", host / 6);
  for (const bool only_uplinks : {true, false}) {
    const auto verdict = search(nodes, [&](auto from, auto to, auto) {
      const auto inside = (from / 6 == 2 ? 1 : 0) + (to / 6 == 2 ? 1 : 0);
      return inside == 1 || (inside == 2 && !only_uplinks) ? 0.5 : 1;
    });
    EXPECT_EQ(verdict.state, analysis::State::faulty) << only_uplinks;
    EXPECT_THAT(verdict.hosts_in(analysis::State::faulty), IsEmpty());
    EXPECT_EQ(verdict.faults.at(0).part, "switch leaf2");
    EXPECT_THAT(verdict.hosts_in(analysis::State::inconclusive), SizeIs(only_uplinks ? 0 : 6));
  }
  for (std::size_t host = 6; host < 12; ++host) {
    const auto verdict = search(nodes, slow_host(host));
    ASSERT_THAT(verdict.faults, SizeIs(1));
    EXPECT_THAT(verdict.hosts_in(analysis::State::faulty), ElementsAre(nodes[host].name));
  }
  const auto link =
      search(numbered_hosts(16), [](auto from, auto to, auto) { return from + to == 1 ? 0.5 : 1; });
  ASSERT_THAT(link.faults, SizeIs(1));
  EXPECT_EQ(link.faults[0].rule, analysis::Rule::slow_link);
}

TEST(AllPairs, RetestsSlowPairsAloneAndTellsAnUplinkFromAHost) {
  SimulatedRun run(hosts(6), one_rail, Purpose::benchmarks);
  const auto& summary = run.run([](analysis::CaseResult& result, std::size_t /*launch*/) {
    const auto ends = join(hosts_of(result.subject), "");
    const bool shares_uplink = ends.starts_with('a') && result.subject.retest == Retest::no;
    result.figures->median = ends.ends_with('c') || shares_uplink ? 5 : 20;
  });
  const report::Answer verdict(analysis::judge(summary));
  ASSERT_THAT(verdict.faults, SizeIs(1));
  EXPECT_THAT(verdict.faults[0].hosts, ElementsAre("c"));
  EXPECT_THAT(verdict.faults[0].evidence, StartsWith("It receives 5.00 GB/s"));
  EXPECT_THAT(
      summary.retests,
      Each(testing::Truly([](auto& each) { return each.subject.retest != Retest::together; })));
}

/// A bad host sends, receives or does both at 0 to 75%.
TEST(Search, ManyBadHostsAreFoundAtOnceAndNoHealthyHostIsBlamed) {
  std::mt19937 random(1);
  std::normal_distribution<double> noise(1, 0.02);
  SimulatedRun run(numbered_hosts(64), one_rail, Purpose::locate);
  for (int trial = 0; trial < 5; ++trial) {
    std::vector rates(64, std::array{1.0, 1.0});
    std::set<std::string> bad;
    for (int i = 0; i < 6; ++i) {
      const auto host = random() % rates.size();
      rates[host].at(random() % 2) = 0.25 * static_cast<double>(random() % 4);
      bad.insert(fmt::format("n{}", host));
    }
    const auto verdict = analysis::judge(run.run_pairs([&](auto from, auto to, auto) {
      return std::min(rates[from][0], rates[to][1]) * noise(random);
    }));
    EXPECT_THAT(verdict.hosts_in(analysis::State::faulty), testing::UnorderedElementsAreArray(bad));
    EXPECT_THAT(verdict.hosts_in(analysis::State::inconclusive), IsEmpty());
  }
}

/// With `locate`'s own config and with ceilings, on hosts of two GPUs and two NICs.
report::Answer locate(int hosts, const std::function<double(const Case&)>& figure,
                      const std::optional<std::string>& collective = {},
                      std::optional<MemoryPair> memory = {}) {
  TestCluster cluster(healthy_hosts(hosts));
  auto& info = cluster.run.info;
  info.purpose = Purpose::locate;
  const auto plan = plan::make_plan(
      config_from(plan::search_config(info.cluster, collective, memory, false)), info.cluster);
  auto launches = plan::screening_launches(plan, {});
  schedule::FollowUps follow_ups(plan, launches);
  for (; !launches.empty(); launches = follow_ups.next(analysis::summarize(cluster.run))) {
    for (const auto& launch : launches) {
      for (const auto& step : launch.steps) {
        for (const auto& subject : step) cluster.add(subject, figure(subject));
      }
    }
  }
  return cluster.verdict();
}

auto slow_where(const std::function<bool(const Participant&)>& is_bad, double usual = 11.5) {
  return [=](const Case& subject) {
    return std::ranges::any_of(subject.participants, is_bad) ? 0.4 * usual : usual;
  };
}

TEST(Search, TheVerdictTellsAGpuFromItsNic) {
  using enum analysis::State;
  EXPECT_EQ(locate(8, [](auto&) { return 11.5; }).state, healthy);

  const auto gpu =
      locate(8, slow_where([](auto& who) { return who.host == "c" && who.gpu == 1U; }));
  EXPECT_THAT(gpu.hosts_in(faulty), ElementsAre("c"));
  EXPECT_EQ(gpu.faults.front().device, "GPU1");
  EXPECT_THAT(gpu.faults.front().evidence, HasSubstr("slow over another NIC too"));

  const auto nic =
      locate(8, slow_where([](auto& who) {
               // A case that names no port takes its rank's nearest.
               return who.host == "f" &&
                      (who.ports.empty() ? who.rank % 2 == 1 : who.ports == Words{"mlx5_3:1"});
             }));
  EXPECT_THAT(nic.hosts_in(faulty), ElementsAre("f"));
  EXPECT_EQ(nic.faults.front().device, "mlx5_3:1");
}

TEST(Search, AFleetThatIsSlowEverywhereIsNotHealthyAndNoHostIsBlamed) {
  const auto verdict = locate(8, [](auto&) { return 3.0; });
  EXPECT_EQ(verdict.state, analysis::State::inconclusive);
  EXPECT_THAT(verdict.hosts_in(analysis::State::faulty), IsEmpty());
}

TEST(Search, ACollectivesCulpritIsNamedEvenIfItSlowsOnlyLargerGroups) {
  const auto is_bad = [](const Participant& who) { return who.host == "k"; };
  const auto in_twos = locate(24, slow_where(is_bad), "allreduce");
  EXPECT_THAT(in_twos.hosts_in(analysis::State::faulty), ElementsAre("k"));

  const auto in_groups = locate(
      24,
      [&](const Case& subject) {
        return hosts_of(subject).size() > 2 ? slow_where(is_bad)(subject) : 11.5;
      },
      "allreduce");
  const auto group =
      std::ranges::find(in_groups.faults, analysis::Rule::slow_group, &report::Fault::rule);
  ASSERT_NE(group, in_groups.faults.end());
  EXPECT_THAT(group->hosts, ElementsAre("j", "k", "l"));
}

TEST(Search, AnMpiCollectiveThatVariesTwofoldIsHealthy) {
  using enum analysis::State;
  const auto over_mpi = [](const std::function<double(const Case&)>& figure) {
    return locate(8, figure, "allreduce", MemoryPair{});
  };
  for (unsigned seed = 0; seed < 10; ++seed) {
    std::mt19937 random(seed);
    const auto verdict =
        over_mpi([&](auto&) { return 12.0 / (1 + 0.5 * static_cast<double>(random() % 3)); });
    EXPECT_EQ(verdict.state, healthy) << "seed " << seed;
  }
  const auto with_one_at = [&](double share) {
    return over_mpi([=](const Case& subject) {
      return std::ranges::count(hosts_of(subject), "c") > 0 ? 12 * share : 12;
    });
  };
  EXPECT_EQ(with_one_at(0.8).state, healthy);
  EXPECT_THAT(with_one_at(0.5).hosts_in(faulty), ElementsAre("c"));
}

}  // namespace
}  // namespace gpupath

// The strategy of `gpupath locate` on seeded fleets with a known truth, and its verdict.
// SEARCH_HOSTS and SEARCH_TRIALS ask for larger fleets and more trials.
#include <fmt/format.h>

#include <random>

#include "plan/search_plan.hpp"
#include "schedule/case_queue.hpp"
#include "test_cluster.hpp"

namespace gpupath::schedule {
namespace {

using Standing = PairSearch::Standing;
using Speed = std::function<double(std::size_t from, std::size_t to, unsigned round)>;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

struct Searched {
  Searched(std::vector<std::uint32_t> leaves, const Speed& speed) : search(std::move(leaves)) {
    for (auto pairs = search.next_round(); !pairs.empty(); pairs = search.next_round()) {
      ++rounds;
      std::vector<Trial> trials;
      std::set<std::size_t> busy;
      for (const auto [from, to] : pairs) {
        EXPECT_TRUE(busy.insert(from).second && busy.insert(to).second);
        trials.push_back({rounds,
                          {static_cast<std::uint32_t>(from), static_cast<std::uint32_t>(to)},
                          {speed(from, to, rounds), speed(to, from, rounds)}});
      }
      search.add(trials);
      for (const auto end : blamed()) named_in.try_emplace(end, rounds);
    }
  }
  Searched(std::size_t hosts, const Speed& speed)
      : Searched(std::vector<std::uint32_t>(hosts), speed) {}

  [[nodiscard]] std::vector<std::size_t> with(Standing standing, Standing or_else) const {
    std::vector<std::size_t> found;
    for (std::size_t end = 0; end < search.ends().size(); ++end) {
      if (search.ends()[end].standing == standing || search.ends()[end].standing == or_else)
        found.push_back(end);
    }
    return found;
  }
  [[nodiscard]] std::vector<std::size_t> blamed() const {
    return with(Standing::slow, Standing::sometimes_slow);
  }
  [[nodiscard]] std::vector<std::size_t> unsettled() const {
    return with(Standing::doubted, Standing::untested);
  }

  PairSearch search;
  unsigned rounds = 0;
  std::map<std::size_t, unsigned> named_in;
};

Speed slow_host(std::size_t host, double speed = 0.5) {
  return [=](auto from, auto to, auto) { return from == host || to == host ? speed : 1; };
}

TEST(Search, AHealthyFleetTakesOneRoundOrTwoForAnOddCount) {
  for (const std::size_t hosts : {2U, 3U, 4U, 5U, 8U, 33U, 1000U, 1001U}) {
    const Searched all(hosts, slow_host(hosts));
    // Of three, a normal pair cannot be told from one with the slow host before all three met.
    EXPECT_EQ(all.rounds, hosts == 3 ? 3 : 1 + hosts % 2) << hosts;
    EXPECT_THAT(all.unsettled(), IsEmpty());
  }
}

TEST(Search, ASlowOrDeadHostIsNamedInThreeRoundsWhereverItLies) {
  for (std::size_t hosts = 3; hosts < 20; ++hosts) {
    for (std::size_t host = 0; host < hosts; ++host) {
      for (const double speed : {0.0, 0.5}) {
        const Searched all(hosts, slow_host(host, speed));
        ASSERT_THAT(all.blamed(), ElementsAre(host)) << hosts << " hosts, speed " << speed;
        EXPECT_LE(all.named_in.at(host), 3U) << host << " of " << hosts;
        EXPECT_THAT(all.unsettled(), IsEmpty());
      }
    }
  }
}

TEST(Search, NobodyIsBlamedForTwoHostsOrAFleetThatIsDead) {
  EXPECT_THAT(Searched(2, slow_host(0, 0)).blamed(), IsEmpty());
  EXPECT_THAT(Searched(16, [](auto...) { return 0.0; }).blamed(), IsEmpty());
}

TEST(Search, OneNormalPairBlamesNoHostThatIsOnlyALittleSlower) {
  // Host 1 spoils every pair of 0 but two, which fall short of a lucky (2, 3).
  const Searched lucky(4, [](auto from, auto to, auto) {
    return from == 1 || to == 1 ? 0.1 : from == 0 || to == 0 ? 0.77 : 1;
  });
  EXPECT_THAT(lucky.blamed(), ElementsAre(1));
  EXPECT_THAT(lucky.unsettled(), ElementsAre(0));
  EXPECT_THAT(Searched(3, slow_host(0, 0.77)).unsettled(), ElementsAre(0));
  for (std::size_t host = 0; host < 4; ++host)
    EXPECT_THAT(Searched(4, slow_host(host, 0.77)).blamed(), ElementsAre(host));
}

TEST(Search, AFaultThatComesAndGoesIsNeverPassedOnceSeen) {
  const auto in_rounds = [](unsigned every) {
    return Searched(16, [=](auto from, auto, unsigned round) {
      return from == 5 && round % every == 1 ? 0.5 : 1;
    });
  };
  EXPECT_THAT(in_rounds(2).blamed(), ElementsAre(5));
  const auto once = in_rounds(100);
  EXPECT_THAT(once.blamed(), IsEmpty());
  EXPECT_THAT(once.unsettled(), testing::Contains(5));
}

TEST(Search, ASlowSwitchOrLinkIsToldFromItsHosts) {
  std::vector<std::uint32_t> leaves(64);
  for (std::uint32_t host = 0; host < 64; ++host) leaves[host] = 1 + host / 8;
  for (const bool only_uplinks : {true, false}) {
    const Searched all(leaves, [&](auto from, auto to, auto) {
      const auto inside = (leaves[from] == 3 ? 1 : 0) + (leaves[to] == 3 ? 1 : 0);
      return inside == 1 || (inside == 2 && !only_uplinks) ? 0.5 : 1;
    });
    EXPECT_THAT(all.blamed(), IsEmpty());
    ASSERT_THAT(all.search.slow_leaves(), ElementsAre(testing::Key(3)));
    EXPECT_EQ(all.search.slow_leaves().at(3).only_uplinks, only_uplinks);
  }
  for (std::size_t host = 0; host < leaves.size(); ++host) {
    const Searched all(leaves, slow_host(host));
    EXPECT_THAT(all.blamed(), ElementsAre(host));
    EXPECT_THAT(all.search.slow_leaves(), IsEmpty());
  }
  const Searched link(16, [](auto from, auto to, auto) { return from + to == 1 ? 0.5 : 1; });
  EXPECT_THAT(link.blamed(), IsEmpty());
  EXPECT_THAT(link.search.slow_links(), testing::SizeIs(1));
}

/// Parts and measurements differ by 2% each. A bad one sends, receives or does both at 0 to 75%.
struct RandomFleet {
  RandomFleet(std::size_t hosts, std::size_t faults, std::mt19937& random)
      : sends(hosts), receives(hosts) {
    std::normal_distribution<double> noise(1, 0.02);
    for (auto* rates : {&sends, &receives})
      std::ranges::generate(*rates, [&] { return noise(random); });
    while (bad.size() < faults) bad.insert(random() % hosts);
    for (const auto host : bad) {
      const auto way = random() % 3;
      const double rate = 0.25 * static_cast<double>(random() % 4);
      if (way != 0) sends[host] = rate;
      if (way != 1) receives[host] = rate;
    }
  }

  std::vector<double> sends;
  std::vector<double> receives;
  std::set<std::size_t> bad;
};

TEST(Search, UpTo5PercentBadPartsAreFoundAndNoHealthyHostIsBlamed) {
  const auto setting = [](const char* name, const char* usual) {
    return std::stoul(lookup(process_environment(), name).value_or(usual));
  };
  const auto hosts = setting("SEARCH_HOSTS", "64");
  const auto trials = setting("SEARCH_TRIALS", "100");
  std::mt19937 random(1);
  std::normal_distribution<double> noise(1, 0.02);
  std::size_t faults = 0;
  std::size_t wrong_runs = 0;
  std::map<unsigned, std::size_t> found_in;
  std::map<unsigned, std::size_t> healthy_rounds;
  const auto search = [&](const RandomFleet& fleet) {
    return Searched(hosts, [&](auto from, auto to, auto) {
      return std::min(fleet.sends[from], fleet.receives[to]) * noise(random);
    });
  };
  for (std::size_t trial = 0; trial < trials; ++trial) {
    const RandomFleet fleet(hosts, 1 + random() % (hosts / 20), random);
    const auto all = search(fleet);
    faults += fleet.bad.size();
    bool is_wrong = false;
    for (const auto host : all.blamed()) {
      if (fleet.bad.contains(host)) ++found_in[all.named_in.at(host)];
      is_wrong = is_wrong || !fleet.bad.contains(host);
    }
    const auto well = search({hosts, 0, random});
    ++healthy_rounds[well.rounds];
    wrong_runs += (is_wrong ? 1U : 0U) + (well.blamed().empty() ? 0U : 1U);
  }
  std::size_t found = 0;
  for (const auto& entry : found_in) found += entry.second;
  fmt::print(
      "{} hosts, {} trials: {} of {} bad parts found, by round {}. {} of {} runs blamed a healthy "
      "host. Healthy fleets by rounds: {}.\n",
      hosts, trials, found, faults, testing::PrintToString(found_in), wrong_runs, 2 * trials,
      testing::PrintToString(healthy_rounds));
  EXPECT_GE(100 * found, 99 * faults);
  EXPECT_LE(100 * wrong_runs, 2 * trials);
}

/// The real plan, queue and verdict, on hosts of two GPUs and two NICs.
analysis::Verdict locate(int hosts, const std::function<double(const Case&)>& figure,
                         const std::optional<std::string>& collective = {},
                         std::optional<MemoryPair> memory = {}) {
  TestCluster cluster(healthy_hosts(hosts));
  auto& info = cluster.run.info;
  info.purpose = Purpose::locate;
  const auto plan = plan::make_plan(
      config_from(plan::search_config(info.cluster, collective, memory, false)), info.cluster);
  CompletedCases completed;
  const auto run = [&](const Launch& launch) {
    CaseQueue queue(launch, plan.cluster, completed, 0);
    for (auto batch = queue.next(); !batch.empty(); batch = queue.next()) {
      for (const auto& subject : batch) {
        cluster.add(subject, figure(subject));
        completed.add(cluster.run.measurements.back());
      }
    }
    return queue.outcomes();
  };
  for (const auto& launch : plan::screening_launches(plan, {})) {
    for (const auto& outcome : run(launch)) {
      for (const auto& next : plan::narrowing_launches(plan, {}, outcome.slow, outcome.passed))
        run(next);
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
  const auto group = std::ranges::find(in_groups.faults, "slow-group", &analysis::Fault::rule);
  ASSERT_NE(group, in_groups.faults.end());
  EXPECT_THAT(group->hosts, ElementsAre("j", "k", "l"));
}

TEST(Search, AnMpiCollectiveBlamesNothingForTakingTwiceAsLong) {
  using enum analysis::State;
  const auto over_mpi = [](const std::function<double(const Case&)>& figure) {
    return locate(8, figure, "allreduce", MemoryPair{});
  };
  for (unsigned seed = 0; seed < 30; ++seed) {
    std::mt19937 random(seed);
    const auto verdict =
        over_mpi([&](auto&) { return 12.0 / (1 + 0.5 * static_cast<double>(random() % 3)); });
    EXPECT_NE(verdict.state, faulty) << "seed " << seed;
  }
  const auto with_one_at = [&](double share) {
    return over_mpi([=](const Case& subject) {
      return std::ranges::count(hosts_of(subject), "c") > 0 ? 12 * share : 12;
    });
  };
  EXPECT_THAT(with_one_at(0.5).hosts_in(inconclusive), ElementsAre("c"));
  EXPECT_THAT(with_one_at(0.3).hosts_in(faulty), ElementsAre("c"));
}

}  // namespace
}  // namespace gpupath::schedule

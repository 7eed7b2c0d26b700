// The same figures get the same verdict, whichever command took them.
#include <random>

#include "analysis/compare/fleet.hpp"
#include "simulated_fleet.hpp"

namespace gpupath {
namespace {

using analysis::CaseResult;
using analysis::Rule;
using analysis::State;

struct Scenario {
  std::string name;
  /// Of a pair with the odd host, where the others reach 12 GB/s.
  std::function<void(CaseResult&)> spoil;
  State state;
  /// The odd host's state, and the first finding's rule.
  State odd_host;
  std::optional<Rule> rule;
  std::string test = one_rail;
  bool has_other_cpu = false;
};

auto at_share(double share) {
  return [=](CaseResult& result) { result.figures->median *= share; };
}

std::vector<Scenario> scenarios() {
  using enum State;
  const auto beside_other_work = [](CaseResult& result) {
    result.figures->median *= 0.5;
    result.disturbance.share = 0.5;
  };
  return {
      {"healthy", at_share(1), healthy, healthy, {}},
      {"at 95%", at_share(0.95), healthy, healthy, {}},
      {"at 87%", at_share(0.87), faulty, faulty, Rule::slow_host},
      {"at half speed", at_share(0.5), faulty, faulty, Rule::slow_host},
      {"unreachable", at_share(0), faulty, faulty, Rule::failed_case},
      {"corrupt", [](CaseResult& it) { fail(it, Cause::corrupt_data); }, faulty, faulty,
       Rule::wrong_data},
      {"under the limit", at_share(1), faulty, inconclusive, Rule::limit,
       one_rail + std::string(", expect: {min_bandwidth: 100GB/s}")},
      {"small messages", at_share(0.5), inconclusive, inconclusive, Rule::slow_host,
       "benchmark: bw, pattern: all-pairs, ranks: 1, size: 4KiB"},
      {"another CPU", at_share(0.6), inconclusive, inconclusive, Rule::not_judged, one_rail, true},
      {"short of CPU", beside_other_work, inconclusive, inconclusive, Rule::busy_host}};
}

/// With its hosts' names, and which of them is odd, drawn anew.
void check_scenario(const Scenario& scenario, Purpose purpose, std::mt19937& random) {
  auto nodes = numbered_hosts(6 + random() % 6);
  for (auto& node : nodes) node.name = fmt::format("{:x}", random());
  const auto odd = random() % nodes.size();
  const auto odd_name = nodes[odd].name;
  if (scenario.has_other_cpu) nodes[odd].cpu_model = "another";
  SimulatedRun run(nodes, scenario.test, purpose);
  std::normal_distribution<double> noise(12, 0.06);
  auto summary = run.run([&](CaseResult& result, std::size_t /*launch*/) {
    result.figures->median = noise(random);
    result.disturbance.host = static_cast<std::uint32_t>(odd);
    if (std::ranges::count(hosts_of(result.subject), odd_name) > 0) scenario.spoil(result);
  });
  std::ranges::shuffle(summary.cases, random);
  std::ranges::shuffle(summary.retests, random);
  for (auto& matrix : summary.matrices) std::ranges::shuffle(matrix.cells, random);

  const std::array sides{compare::Side{"one", {summary}}, compare::Side{"again", {summary}}};
  const auto own = analysis::judge(summary);
  const auto fleet = compare::rank_fleet(std::span(sides).first(1));
  const auto merged = compare::rank_fleet(sides);
  for (const auto* verdict : {&own, &fleet.verdict, &merged.verdict}) {
    SCOPED_TRACE(fmt::format("{}, as {}, host {} of {}: {}", scenario.name, name_of(purpose), odd,
                             nodes.size(), verdict == &merged.verdict ? "merged" : "alone"));
    const report::Answer answer(*verdict);
    EXPECT_EQ(name_of(answer.state), name_of(scenario.state));
    EXPECT_EQ(answer.faults.empty() ? "" : name_of(answer.faults.front().rule),
              scenario.rule ? name_of(*scenario.rule) : "");
    for (const auto& [host, state] : verdict->hosts)
      EXPECT_EQ(name_of(state),
                name_of(host == odd_name || scenario.rule == Rule::limit ? scenario.odd_host
                                                                         : State::healthy));
  }
  const bool is_outlier = scenario.odd_host == State::faulty || scenario.rule == Rule::slow_host;
  ASSERT_EQ(fleet.outliers(), is_outlier ? 1U : 0U) << scenario.name;
  EXPECT_TRUE(!is_outlier || fleet.members.front().host == odd_name);
}

TEST(OneVerdict, ASearchAllPairsAndAFleetAgreeInAnyOrderAndUnderAnyNames) {
  std::mt19937 random(1);
  for (std::size_t pass = 0;
       pass < std::stoul(lookup(process_environment(), "FLEET_TRIALS").value_or("3")); ++pass) {
    for (const auto& scenario : scenarios()) {
      for (const auto purpose : {Purpose::locate, Purpose::benchmarks})
        check_scenario(scenario, purpose, random);
    }
  }
}

TEST(OneVerdict, TheFleetRanksOnlyTheHostThatIsDrainedWithTheFigureThatDecided) {
  SimulatedRun run(numbered_hosts(6), one_rail, Purpose::locate);
  const compare::Side side{
      "", {run.run_pairs([](auto from, auto to, auto) { return from == 2 || to == 2 ? 5 : 12; })}};
  const auto fleet = compare::rank_fleet({&side, 1});
  EXPECT_THAT(report::Answer(fleet.verdict).faults.at(0).evidence,
              StartsWith("It reaches 5.00 GB/s"));
  EXPECT_EQ(fleet.members.at(0).host, "n2");
  EXPECT_EQ(fleet.members[0].worst.figure(), 5);
  EXPECT_EQ(fleet.members.at(1).share, 1);
}

TEST(OneVerdict, AFleetWithTwoModelsOfNicIsHealthyAndHasNoOutlier) {
  auto nodes = numbered_hosts(8);
  for (auto& node : std::span(nodes).last(3)) {
    for (auto& nic : node.nics) nic.model = "15b3:1017";
  }
  SimulatedRun run(nodes, one_rail, Purpose::benchmarks);
  const compare::Side side{
      "",
      {run.run_pairs([](auto from, auto to, auto) { return std::max(from, to) >= 5 ? 6 : 12; })}};
  const auto fleet = compare::rank_fleet({&side, 1});
  EXPECT_EQ(fleet.verdict.state, State::healthy);
  EXPECT_EQ(fleet.outliers(), 0U);
}

TEST(OneVerdict, AFleetOfSeparateRunsIsJudgedByEachHostsLatest) {
  compare::Side side;
  const auto add_run = [&](const std::string& host, double figure) {
    TestCluster cluster({healthy(host)});
    cluster.run.info.started = fmt::format("2026-01-0{}T00:00:00Z", side.runs.size() + 1);
    cluster.measure("benchmark: memcpy, direction: h2d, size: 64MiB, gpus: each", figure);
    side.runs.push_back(analysis::summarize(cluster.run));
    return compare::rank_fleet({&side, 1}).verdict.hosts_in(State::faulty);
  };
  for (const auto* host : {"a", "b", "c", "d"}) EXPECT_THAT(add_run(host, 26), IsEmpty());
  EXPECT_THAT(add_run("b", 13), ElementsAre("b"));
  EXPECT_THAT(add_run("b", 26), IsEmpty());
}

}  // namespace
}  // namespace gpupath

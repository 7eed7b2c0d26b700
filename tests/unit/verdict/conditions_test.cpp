// Other work: how it is read, and that it drains no host.
#include "simulated_fleet.hpp"
#include "topology/cpu_waits.hpp"

namespace gpupath {
namespace {

using analysis::State;

/// All pairs of five hosts, in which c reaches half. `change` gets c's placement in each.
report::Answer with_c_at_half(const std::function<void(Placement&)>& change) {
  TestCluster cluster(healthy_hosts(5));
  const auto has_c = [](const Case& it) { return std::ranges::count(hosts_of(it), "c") > 0; };
  for (auto& each : cluster.measure(one_rail, [&](const Case& it) { return has_c(it) ? 6 : 12; })) {
    for (std::size_t role = 0; role < 2; ++role) {
      auto& placement = each.placements[role];
      placement.cpu_use = {{}, {}, Bytes{role == 0 ? 1000U : 0U}, Bytes{role == 0 ? 0U : 1000U}};
      placement.counters["mlx5_0:1"] = {{role == 0 ? Counter::tx_bytes : Counter::rx_bytes, 1030}};
      placement.cpu_waits = {.elapsed = Seconds{1}};
      if (placement.hostname == "c") change(placement);
    }
  }
  return cluster.verdict();
}

TEST(OtherWork, ThatCanExplainASlowFigureIsNamedAndDrainsNoHost) {
  const std::map<std::string, std::function<void(Placement&)>> kinds{
      {"a rank had no CPU for 40% of the time, since backup ran there",
       [](Placement& it) {
         it.cpu_waits->run_queue = Seconds{0.4};
         it.other_programs = {"backup"};
       }},
      {"hypervisor", [](Placement& it) { it.cpu_waits->steal = Seconds{0.4}; }},
      {"CPU quota",
       [](Placement& it) { it.cpu_waits->throttled = it.cpu_waits->run_queue = Seconds{0.4}; }},
      {"of the port's bytes were other traffic",
       [](Placement& it) { it.counters.begin()->second.begin()->second *= 2; }}};
  for (const auto& [words, change] : kinds) {
    const auto verdict = with_c_at_half(change);
    EXPECT_EQ(verdict.state, State::inconclusive) << words;
    EXPECT_THAT(verdict.hosts_in(State::inconclusive), ElementsAre("c")) << words;
    EXPECT_EQ(verdict.faults.at(0).rule, analysis::Rule::busy_host);
    EXPECT_THAT(verdict.faults[0].evidence, HasSubstr(words));
  }
}

TEST(OtherWork, ThatIsTooLittleToExplainItSparesNoSlowHost) {
  EXPECT_THAT(with_c_at_half([](Placement& it) {
                it.cpu_waits->run_queue = Seconds{0.05};
              }).hosts_in(State::faulty),
              ElementsAre("c"));
}

TEST(OtherWork, DoesNotExplainAFigureThatStaysTheSameWhileTheWorkVaries) {
  for (const bool has_slow_link : {true, false}) {
    SimulatedRun run(numbered_hosts(4), one_rail, Purpose::locate);
    std::size_t count = 0;
    const auto& summary = run.run([&](analysis::CaseResult& result, std::size_t /*launch*/) {
      const bool is_busy =
          run.host_of(result.subject, 0) == 0 || run.host_of(result.subject, 1) == 0;
      const double waited = 0.3 + 0.1 * static_cast<double>(++count % 3);
      result.figures->median = !is_busy ? 12 : has_slow_link ? 6 : 12 * (1 - waited);
      if (is_busy) result.disturbance = {static_cast<float>(waited), 0};
    });
    EXPECT_EQ(analysis::judge(summary).hosts[0].state,
              has_slow_link ? State::faulty : State::inconclusive);
  }
}

// As a live host did, whose sender had a CPU for 2 to 37% of the time.
TEST(OtherWork, ThatLeavesARankLittleTimeCanExplainASteadyFigure) {
  SimulatedRun run(numbered_hosts(4), one_rail, Purpose::benchmarks);
  std::size_t count = 0;
  const auto& summary = run.run([&](analysis::CaseResult& result, std::size_t /*launch*/) {
    const bool is_busy = run.host_of(result.subject, 0) == 0;
    result.figures->median = is_busy ? 18.5 : 24;
    if (is_busy) result.disturbance = {std::array{0.98F, 0.79F, 0.63F}.at(++count % 3), 0};
  });
  EXPECT_EQ(analysis::judge(summary).state, State::inconclusive);
}

TEST(OtherWork, ThatEndsLeavesAHealthyHostOnceItIsMeasuredAgain) {
  for (const auto purpose : {Purpose::locate, Purpose::benchmarks}) {
    SimulatedRun run(numbered_hosts(8), one_rail, purpose);
    const auto& summary = run.run([&](analysis::CaseResult& result, std::size_t launch) {
      const bool is_busy = launch <= 2 && (run.host_of(result.subject, 0) == 3 ||
                                           run.host_of(result.subject, 1) == 3);
      result.figures->median = is_busy ? 4 : 12;
      if (is_busy) result.disturbance = {0.6F, 3};
    });
    EXPECT_EQ(analysis::judge(summary).state, State::healthy) << name_of(purpose);
  }
}

TEST(OtherWork, IsReadFromTheKernelsFiles) {
  const TemporaryDirectory root;
  const auto write = [&](unsigned times) {
    std::string stat = "cpu  0 0 0 0 0 0 0 99999 0 0\n";
    for (unsigned cpu = 0; cpu < 1024; ++cpu)
      stat += fmt::format("cpu{} 1 2 3 4 5 6 7 {} 0 0\n", cpu, 21 * times);
    (void)root.write("proc/stat", stat);
    (void)root.write("proc/thread-self/schedstat", fmt::format("5 {} 7\n", 300'000'000 * times));
    (void)root.write("sys/fs/cgroup/job/cpu.stat",
                     fmt::format("nr_throttled 9\nthrottled_usec {}\n", 100'000 * times));
    (void)root.write("sys/fs/cgroup/cpu,cpuacct/cpu.stat",
                     fmt::format("throttled_time {}\n", 50'000'000 * times));
  };
  (void)root.write("proc/self/cgroup", "3:cpuset:/job\n2:cpu,cpuacct:/\n0::/job/step\n");
  write(1);
  const auto before = topology::cpu_waits_so_far(root / "");
  write(2);
  auto waits = topology::cpu_waits_since(before, root / "");
  EXPECT_NEAR(waits.run_queue.count(), 0.3, 1e-9);
  EXPECT_NEAR(waits.steal.count(), 0.2, 1e-9);
  EXPECT_NEAR(waits.throttled.count(), 0.15, 1e-9);

  int pid = 0;
  for (const auto& [name, state, cpu] : {std::tuple{"back) R up", 'R', 2},
                                         {"a) R sleeper", 'S', 2},
                                         {"elsewhere", 'R', 5},
                                         {"gpupath-rank", 'R', 2}}) {
    auto line = fmt::format("{} ({}) {}", ++pid, name, state);
    for (int field = 4; field <= 52; ++field) line += fmt::format(" {}", field == 39 ? cpu : 0);
    (void)root.write(fmt::format("proc/{0}/task/{0}/stat", pid), line);
    (void)root.write(fmt::format("proc/{}/comm", pid), name);
  }
  Placement placement;
  placement.cpus = {2, 3};
  waits.elapsed = Seconds{1};
  topology::store_waits(waits, placement, root / "");
  EXPECT_THAT(placement.other_programs, ElementsAre("back) R up"));
}

}  // namespace
}  // namespace gpupath

#include "topology/cpu_waits.hpp"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "topology/sysfs.hpp"

namespace gpupath::topology {
namespace {

Seconds clock_tick() {
  return Seconds{1.0 / static_cast<double>(::sysconf(_SC_CLK_TCK))};
}

/// The mean over the CPUs that the thread may run on.
Seconds steal_so_far(const std::filesystem::path& root) {
  cpu_set_t allowed;
  if (::sched_getaffinity(0, sizeof allowed, &allowed) != 0) return {};
  std::ifstream file(root / "proc/stat");
  double ticks = 0;
  for (std::string line; std::getline(file, line) && line.starts_with("cpu");) {
    if (line[3] == ' ' || !CPU_ISSET(std::strtoul(&line[3], nullptr, 10), &allowed)) continue;
    constexpr std::size_t steal_column = 8;
    if (const auto columns = split(line, ' '); columns.size() > steal_column)
      ticks += std::stod(columns[steal_column]);
  }
  return clock_tick() * ticks / CPU_COUNT(&allowed);
}

/// The quota may be that of any cgroup above the thread's.
Seconds throttled_so_far(const std::filesystem::path& root) {
  Seconds total{};
  for (const auto& [directory, is_version_2] : cgroups_of(root, "cpu")) {
    const auto count =
        read_entry(directory / "cpu.stat", is_version_2 ? "throttled_usec" : "throttled_time");
    total += Seconds{static_cast<double>(count.value_or(0)) * (is_version_2 ? 1e-6 : 1e-9)};
  }
  return total;
}

Words runnable_programs(const CpuList& cpus, const std::filesystem::path& root) {
  constexpr std::size_t most = 4;
  // After the name in /proc/PID/stat.
  constexpr std::size_t cpu_column = 36;
  Words names;
  for (const auto& process : entries_of(root / "proc")) {
    if (std::isdigit(static_cast<unsigned char>(process.filename().native().front())) == 0)
      continue;
    for (const auto& thread : entries_of(process / "task")) {
      const auto line = read_line(thread / "stat").value_or("");
      const auto end = line.rfind(") R ");
      if (end == std::string::npos || end != line.rfind(')')) continue;
      const auto columns = split(line.substr(end + 2), ' ');
      auto name = read_line(process / "comm").value_or("gpupath");
      if (columns.size() <= cpu_column || name.starts_with("gpupath") ||
          (!cpus.empty() && std::ranges::count(cpus, std::stoul(columns[cpu_column])) == 0))
        continue;
      // The kernel cuts a name after 15 bytes, also inside a character.
      std::ranges::replace_if(
          name, [](unsigned char letter) { return std::isprint(letter) == 0; }, '?');
      add_once(names, name);
      if (names.size() == most) return names;
    }
  }
  return names;
}

}  // namespace

CpuWaits cpu_waits_so_far(const std::filesystem::path& root) {
  CpuWaits total{.steal = steal_so_far(root), .throttled = throttled_so_far(root)};
  std::uint64_t running = 0;
  std::uint64_t waiting = 0;
  std::ifstream(root / "proc/thread-self/schedstat") >> running >> waiting;
  total.run_queue = std::chrono::nanoseconds{waiting};
  rusage usage{};
  ::getrusage(RUSAGE_THREAD, &usage);
  total.involuntary_switches = static_cast<std::uint64_t>(usage.ru_nivcsw);
  total.elapsed = Clock::now().time_since_epoch();
  return total;
}

CpuWaits cpu_waits_since(const CpuWaits& before, const std::filesystem::path& root) {
  const auto now = cpu_waits_so_far(root);
  const auto since = [&](Seconds CpuWaits::*time, Seconds unsure = {}) {
    return std::max(Seconds{}, now.*time - before.*time - unsure);
  };
  // Steal is counted in ticks, and the first may be almost all from before.
  return {since(&CpuWaits::elapsed), since(&CpuWaits::run_queue),
          since(&CpuWaits::steal, clock_tick()), since(&CpuWaits::throttled),
          now.involuntary_switches - before.involuntary_switches};
}

void store_waits(const CpuWaits& waits, Placement& placement, const std::filesystem::path& root) {
  // Reading all of /proc takes milliseconds.
  constexpr double long_share = 0.1;
  constexpr Seconds long_time{0.01};
  placement.cpu_waits = waits;
  if (waits.run_queue > std::max(long_time, long_share * waits.elapsed))
    placement.other_programs = runnable_programs(placement.cpus, root);
}

}  // namespace gpupath::topology

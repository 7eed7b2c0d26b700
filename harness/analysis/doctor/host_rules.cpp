#include <set>

#include "analysis/doctor/rule.hpp"
#include "analysis/figures/contention.hpp"

namespace gpupath::doctor {
namespace {

using enum Severity;

void numa_remote(const RuleInput& /*input*/, const Host& host, RuleOutput& out) {
  for (const auto* each : host.cases) {
    const auto& subject = each->subject;
    if (subject.local() && subject.local()->numa.kind != NumaSide::Kind::local) continue;
    for (std::size_t role = 0; role < each->placements.size(); ++role) {
      const auto& who = subject.participants[role];
      const auto& pages = each->placements[role].page_numa;
      if (who.host != host.node.name || !who.gpu || *who.gpu >= host.node.gpus.size() ||
          pages.empty())
        continue;
      const auto own = host.node.gpus[*who.gpu].pci.numa;
      if (!own || pages == std::vector{*own}) continue;
      out.add(warning, fmt::format("GPU{}", *who.gpu),
              fmt::format("It is on NUMA node {}, and its host buffers were on {}.", *own,
                          format_ranges(pages)),
              "Give the job that node's cores and memory, and bind each rank next to its GPU.");
    }
  }
}

void shared_core(const RuleInput& /*input*/, const Host& host, RuleOutput& out) {
  for (const auto* each : host.cases) {
    std::size_t ranks = 0;
    std::set<unsigned> cpus;
    for (std::size_t role = 0; role < each->placements.size(); ++role) {
      const auto& own = each->placements[role].cpus;
      if (each->subject.participants[role].host != host.node.name || own.empty()) continue;
      ++ranks;
      cpus.insert(own.begin(), own.end());
    }
    if (ranks > cpus.size())
      return out.add(
          warning, "",
          fmt::format("{} ran on {}.", counted(ranks, "rank"), counted(cpus.size(), "CPU")),
          "Allow a core for each rank; under Slurm, use --exclusive or more CPUs.");
  }
}

bool is_copy(const CaseResult& result) {
  return analysis::is_gpu_set(result) && !is_imported(result.subject);
}

/// What the worst load leaves of one experiment's bandwidth.
struct UnderLoad {
  const CaseResult* quiet = nullptr;
  const CaseResult* loaded = nullptr;
  [[nodiscard]] double share() const {
    return quiet != nullptr ? loaded->figures->mean / quiet->figures->mean : 1;
  }
};

UnderLoad worst_under_load(const Host& host, MemoryKind memory) {
  const auto without_load = [&](const CaseResult& each) {
    if (!is_copy(each) || analysis::host_memory_of(each.subject) != memory ||
        (each.subject.local()->load && each.subject.local()->load->kind == LoadKind::gpu))
      return std::string();
    auto bare = each.subject;
    bare.local()->load.reset();
    return case_id(bare);
  };
  UnderLoad worst;
  for (const auto& results : group(host.cases, without_load)) {
    const auto quiet =
        std::ranges::find_if(results, [](auto* each) { return !each->subject.local()->load; });
    for (const auto* each : results) {
      if (quiet != results.end() && UnderLoad{*quiet, each}.share() < worst.share())
        worst = {*quiet, each};
    }
  }
  return worst;
}

constexpr const char* pinned_fix =
    "Copy from pinned memory (cudaHostAlloc or cudaHostRegister), allocated once. Failing that, "
    "keep other work off the copying threads' cores and NUMA node.";

void pageable(const RuleInput& /*input*/, const Host& host, RuleOutput& out) {
  for (const auto* each : host.cases) {
    if (!is_imported(each->subject) || !each->figures ||
        analysis::host_memory_of(each->subject) != MemoryKind::host)
      continue;
    return out.add(warning, "",
                   fmt::format("The {} GB/s are of pageable memory, which the CPU stages. They "
                               "show its speed and its other work, and not the link's.",
                               rounded(figure_of(each))),
                   std::string("Measure the link with pinned memory, and the contention with "
                               "'gpupath run memcpy-contention'. ") +
                       pinned_fix);
  }
  if (const auto worst = worst_under_load(host, MemoryKind::host); worst.share() < 0.7) {
    const auto pinned = worst_under_load(host, MemoryKind::pinned);
    const auto beside = std::ranges::any_of(host.cases,
                                            [](auto* each) {
                                              return is_copy(*each) &&
                                                     analysis::host_memory_of(each->subject) ==
                                                         MemoryKind::pinned &&
                                                     each->subject.local()->load;
                                            })
                            ? fmt::format(" Pinned copies keep at least {:.0f}% under any load.",
                                          100 * pinned.share())
                            : "";
    return out.add(
        warning, "",
        fmt::format("The CPU stages pageable copies, so they compete for cores and host memory: {} "
                    "GB/s falls to {} under the load {}.{}",
                    rounded(worst.quiet->figures->mean), rounded(worst.loaded->figures->mean),
                    name_of(*worst.loaded->subject.local()->load), beside),
        pinned_fix, 1 / worst.share());
  }
  double copies = 0;
  std::map<unsigned, double> memory;
  for (const auto* each : host.cases) {
    if (!each->figures || !each->subject.local()) continue;
    if (is_copy(*each) && analysis::host_memory_of(each->subject) == MemoryKind::host)
      copies = std::max(copies, figure_of(each));
    if (const auto node = each->subject.local()->cpu_node;
        node && each->subject.size.count >= 1U << 29U)
      memory[*node] = std::max(memory[*node], figure_of(each));
  }
  double limit = 0;
  for (const auto& entry : memory) limit += entry.second;
  // Each byte crosses the memory bus three times: by DMA, and in and out of the CPU.
  if (limit == 0 || 3 * copies < 0.7 * limit) return;
  out.add(warning, "",
          fmt::format("Pageable copies reach {} GB/s, and move three times that through host "
                      "memory, which gives {} GB/s.",
                      rounded(copies), rounded(limit)),
          pinned_fix);
}

void stalls(const RuleInput& /*input*/, const Host& host, RuleOutput& out) {
  const CaseResult* worst = nullptr;
  for (const auto* each : host.cases) {
    if (!is_copy(*each) || each->figures->spread.stalls == 0 ||
        each->figures->spread.worst < Seconds{0.05})
      continue;
    if (worst == nullptr || each->figures->spread.worst > worst->figures->spread.worst)
      worst = each;
  }
  if (worst == nullptr) return;
  const auto& spread = worst->figures->spread;
  const auto& local = *worst->subject.local();
  const bool take_turns = analysis::host_memory_of(worst->subject) == MemoryKind::host &&
                          local.threads > 1 && !local.load;
  out.add(warning, "",
          fmt::format("{} of {} copies stalled in {}; the slowest took {}, and the median {}.",
                      spread.stalls, spread.count, describe(worst->subject),
                      format_duration(spread.worst), format_duration(spread.median)),
          take_turns ? "Threads that copy pageable memory on one GPU take turns in the driver, "
                       "and one can starve. Copy from pinned memory, or from one thread."
                     : "Averages hide these. Keep other work off the copying threads' cores, and "
                       "avoid mapping and unmapping memory beside them.");
}

void asymmetry(const RuleInput& /*input*/, const Host& host, RuleOutput& out) {
  const auto without_direction = [](const CaseResult& each) {
    if (!analysis::is_gpu_set(each) || each.subject.participants.size() > 1 ||
        each.subject.size.count < 16'000'000 || each.subject.local()->load ||
        analysis::host_memory_of(each.subject) != MemoryKind::pinned ||
        analysis::copies_both_ways(each.subject) ||
        (each.subject.origin && !each.subject.origin->against.empty()))
      return std::string();
    auto bare = each.subject;
    bare.parameters.erase("direction");
    return case_id(bare);
  };
  Words gpus;
  Results worst;
  const auto share = [](const Results& both) { return figure_of(both[0]) / figure_of(both[1]); };
  for (auto both : group(host.cases, without_direction)) {
    std::ranges::sort(both, {}, figure_of);
    // A figure below a known ceiling is reported as that.
    if (both.size() != 2 || share(both) > 0.55 ||
        (!is_imported(both[0]->subject) && both[0]->ceiling &&
         both[0]->ceiling->verdict == analysis::Rating::low))
      continue;
    add_once(gpus, fmt::format("GPU{}", gpus_of(both[0]->subject).front()));
    if (worst.empty() || share(both) < share(worst)) worst = both;
  }
  if (worst.empty()) return;
  const auto slow = setting(*worst[0], "direction");
  out.add(
      warning, some_of(gpus),
      fmt::format("Copies reach {} GB/s {}, but only {} {} ({:.0f}%), so the link can carry more.",
                  rounded(figure_of(worst[1])), setting(*worst[1], "direction"),
                  rounded(figure_of(worst[0])), slow, 100 * share(worst)),
      fmt::format("Suspect {} host memory: bind the test to the GPU's NUMA node, and check the "
                  "IOMMU and relaxed ordering.",
                  slow == "h2d" ? "reads of" : "writes to"),
      1 / share(worst));
}

void memory_channels(const RuleInput& /*input*/, const Host& host, RuleOutput& out) {
  const auto& controllers = host.node.memory_controllers;
  if (controllers.empty())
    return out.skip(
        "how the memory channels are filled",
        "only a live machine with an EDAC driver shows it; root can run 'dmidecode -t memory'");
  const auto [least, most] = std::ranges::minmax(controllers);
  if (least == most) return;
  out.add(warning, "",
          fmt::format("Its {} memory controllers hold from {} to {}.", controllers.size(),
                      format_capacity(least), format_capacity(most)),
          "Fill every channel alike; an empty or smaller one lowers host memory bandwidth.");
}

void governor(const RuleInput& /*input*/, const Host& host, RuleOutput& out) {
  const auto name = lookup(host.node.system, "governor");
  if (!name) return out.skip("the CPU governor", "only a live machine with cpufreq shows it");
  if (name == "performance") return;
  // Under these drivers, powersave still raises the clock.
  const auto driver = lookup(host.node.system, "cpufreq driver");
  const bool stuck_low =
      name == "powersave" && driver != "intel_pstate" && driver != "amd-pstate-epp";
  out.add(
      stuck_low ? warning : note, "",
      fmt::format("The CPU governor is {}, which slows small messages and pageable copies.", *name),
      "Run 'cpupower frequency-set -g performance'.");
}

constexpr const char* throttling_fix = "Check its cooling, its power cables and its power limit.";

void throttling(const RuleInput& /*input*/, const Host& host, RuleOutput& out) {
  for (unsigned gpu = 0; gpu < host.gpu_states.size(); ++gpu) {
    const auto reasons =
        host.gpu_states[gpu].value_or(GpuState{}).throttle_reasons.value_or(Words{});
    const auto idle = host.node.health.of_gpu(gpu);
    auto now = idle.throttle_reasons.value_or(Words{});
    std::erase_if(now, [](const std::string& reason) {
      return reason == "power-cap" || reason == "sync-boost";
    });
    if (now.empty() && idle.slowdown_temperature > 0U &&
        idle.temperature >= idle.slowdown_temperature)
      now = {"too hot"};
    if (reasons.empty() && !now.empty())
      out.add(warning, fmt::format("GPU{}", gpu),
              fmt::format("It is throttled: {}{}.", join(now, ", "),
                          idle.temperature ? fmt::format(", at {} C", *idle.temperature) : ""),
              throttling_fix);
    if (reasons.empty()) continue;
    out.add(reasons == Words{"power-cap"} ? note : warning, fmt::format("GPU{}", gpu),
            fmt::format("It was throttled under load: {}.", join(reasons, ", ")), throttling_fix);
  }
}

}  // namespace

std::vector<Rule> host_rules() {
  return {{"numa-remote", numa_remote},
          {"shared-core", shared_core},
          {"pageable-copies", pageable},
          {"copy-stalls", stalls},
          {"copy-asymmetry", asymmetry, nullptr, Blame::symptom},
          {"memory-channels", memory_channels},
          {"cpu-governor", governor},
          {"gpu-throttling", throttling, nullptr, Blame::symptom}};
}

}  // namespace gpupath::doctor

#include "analysis/verdict/acceptance.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "analysis/verdict/blame.hpp"

namespace gpupath::analysis {
namespace {

void check_figures(const CaseResult& result, const Expectation& expected, Words& unmet) {
  const double figure = result.figures->median;
  const auto shown = [](double value) { return format_significant(value, 4); };
  if (const auto& least = expected.min_bandwidth; least && figure < least->gb_per_second())
    unmet.push_back(fmt::format("{} GB/s, under {:g}", shown(figure), least->gb_per_second()));
  if (const auto& most = expected.max_latency; most && figure > microseconds(*most))
    unmet.push_back(fmt::format("{} us, over {:g}", shown(figure), microseconds(*most)));
  const auto& least = expected.min_share_of_ceiling;
  if (!least) return;
  if (!result.ceiling) {
    unmet.emplace_back("its ceiling is unknown");
    return;
  }
  const double share = figure * 1e9 / result.ceiling->rates.high;
  if (share < *least) {
    unmet.push_back(fmt::format("{:.1f}% of its ceiling, under {:g}%", 100 * share, 100 * *least));
  } else if (result.ceiling->verdict == Rating::suspect) {
    unmet.push_back(fmt::format("{:.0f}% of its ceiling, which cannot be", 100 * share));
  }
}

/// Pauses and congestion marks are flow control at work, and no errors.
void check_errors(const CaseResult& result, Words& unmet) {
  using enum Counter;
  Counts errors;
  for (const auto kind : {retransmits, sequence_errors, drops, symbol_errors, link_downs}) {
    if (const auto found = result.counts.find(name_of(kind)); found != result.counts.end())
      errors.insert(*found);
  }
  bool known = !errors.empty();
  unsigned replays = 0;
  for (const auto& placement : result.placements) {
    const auto counted_here =
        placement.gpu_state ? placement.gpu_state->pcie_replays : std::nullopt;
    known = known || counted_here;
    replays += counted_here.value_or(0);
  }
  if (!known) unmet.emplace_back("its errors are unknown, since no counter could be read");
  if (const auto trouble = describe_trouble(errors); !trouble.empty()) unmet.push_back(trouble);
  if (replays > 0) unmet.push_back(counted(replays, "PCIe replay"));
}

Words unmet_by(const CaseResult& result) {
  if (!result.figures) return {name_of(result.status) + ": " + result.reason.text};
  const auto& expected = *result.subject.expect;
  Words unmet;
  check_figures(result, expected, unmet);
  for (const auto wanted : expected.paths) {
    const auto other = std::ranges::find_if(
        result.paths, [&](const ObservedPath& path) {  // Multi-node NVLink is CUDA IPC too.
          return path.overall() != wanted &&
                 !(wanted == Path::ipc && path.overall() == Path::mnnvl);
        });
    if (other == result.paths.end() && !result.paths.empty()) continue;
    unmet.push_back(fmt::format("its path is {}, not {}",
                                name_of(result.paths.empty() ? Path::unknown : other->overall()),
                                name_of(wanted)));
  }
  if (expected.no_new_errors) check_errors(result, unmet);
  return unmet;
}

/// By the names of the devices that work.
using Links = std::vector<std::pair<std::string, std::optional<PcieLink>>>;

void check_devices(const Node& node, const std::string& kind, const Links& links,
                   std::optional<unsigned> count, std::optional<unsigned> width,
                   std::vector<Check>& checks) {
  const auto add = [&](const std::string& what) -> Words& {
    return checks
        .emplace_back(Check{"inventory", fmt::format("{} on {}", what, node.name), {}, {node.name}})
        .unmet;
  };
  if (count) {
    auto& unmet = add(kind + "s");
    if (links.size() != *count)
      unmet.push_back(fmt::format("{} working, not {}", links.size(), *count));
  }
  if (!width) return;
  auto& unmet = add(kind + " links");
  if (links.empty()) unmet.push_back("there is no working " + kind);
  for (const auto& [name, link] : links) {
    if (link && link->width >= *width) continue;
    unmet.push_back(link ? fmt::format("{} is x{}, not x{}", name, link->width, *width)
                         : name + " has an unknown width");
  }
}

void check_inventory(const RunInfo& info, std::vector<Check>& checks) {
  const auto& expected = *info.expect;
  std::set<std::string> missing(info.hosts.begin(), info.hosts.end());
  for (const auto& node : info.cluster.nodes) {
    missing.erase(node.name);
    for (const auto& alias : node.aliases) missing.erase(alias);
    Links gpus;
    Links nics;
    for (std::size_t i = 0; i < node.gpus.size(); ++i) {
      if (node.gpus[i].unusable.empty())
        gpus.emplace_back(fmt::format("GPU{}", i), node.function(node.gpus[i].pci.bus_id).trained);
    }
    for (const auto& nic : node.nics) {
      if (nic.verbs && nic.state == PortState::active && !nic.management)
        nics.emplace_back(nic.name, node.function(nic.pci.bus_id).trained);
    }
    check_devices(node, "GPU", gpus, expected.gpus, expected.gpu_link_width, checks);
    check_devices(node, "NIC", nics, expected.nics, expected.nic_link_width, checks);
  }
  for (const auto& host : missing)
    checks.push_back({"inventory", host, {"it could not be probed"}, {host}});
}

std::string test_of(Case subject) {
  const auto rail = subject.messages() ? subject.messages()->rail : 0;
  subject.participants.clear();
  return fmt::format("{}/rail={}", case_id(subject), rail);
}

class CaseChecks {
 public:
  void add(const CaseResult& result) {
    auto subject = result.subject;
    const bool retest = is_retest(subject);
    if (retest) subject.messages()->retest = false;
    Check check{subject.benchmark, describe(subject), unmet_by(result), hosts_of(subject), 1,
                test_of(subject)};
    const bool in_matrix = pattern_of(subject) == Pattern::all_pairs;
    if (retest) {
      // In its round it may have shared an uplink, so its figure alone is the one that counts.
      const auto first = failed_pairs_.find(check.subject);
      if (first == failed_pairs_.end() || !check.unmet.empty()) return;
      failed_pairs_.erase(first);
    }
    if (check.unmet.empty() && check.hosts.size() == 2) {
      for (const auto& host : check.hosts) ++passes[{check.test, host}];
    }
    if (!in_matrix) {
      others_.push_back(std::move(check));
    } else if (check.unmet.empty()) {
      ++passed_pairs_
            .try_emplace(check.test,
                         Check{check.group, "the passing pairs of " + check.test, {}, {}, 0})
            .first->second.cases;
    } else {
      failed_pairs_[std::string(check.subject)] = std::move(check);
    }
  }

  void move_to(std::vector<Check>& checks) {
    std::ranges::move(others_, std::back_inserter(checks));
    for (auto* pairs : {&failed_pairs_, &passed_pairs_}) {
      for (auto& entry : *pairs) checks.push_back(std::move(entry.second));
    }
  }

  Passes passes;

 private:
  std::vector<Check> others_;
  std::map<std::string, Check> failed_pairs_;
  std::map<std::string, Check> passed_pairs_;
};

}  // namespace

std::size_t Acceptance::count(bool met) const {
  std::size_t total = 0;
  for (const auto& check : checks) total += check.unmet.empty() == met ? check.cases : 0;
  return total;
}

Acceptance judge_expectations(const Run& run) {
  Acceptance acceptance;
  if (!run.info.expect) return acceptance;
  check_inventory(run.info, acceptance.checks);
  Ceilings ceilings(run.info.cluster);
  CaseChecks cases;
  std::size_t stored = 0;
  run.read([&](std::span<const Measurement> repeats) {
    const auto& subject = repeats.front().subject;
    stored += is_retest(subject) ? 0 : repeats.size();
    acceptance.simulated = acceptance.simulated || is_simulated(repeats.front());
    if (subject.expect) cases.add(combine(repeats, ceilings));
  });
  cases.move_to(acceptance.checks);
  auto& whole = acceptance.checks.emplace_back(Check{"run", "the whole run"});
  if (stored < run.info.planned)
    whole.unmet = {fmt::format("it holds only {} of {} measurements", stored, run.info.planned)};
  assign_blame(acceptance, cases.passes);
  return acceptance;
}

}  // namespace gpupath::analysis

// What was asked for and not measured, and what was measured and cannot be judged.
#include <fmt/format.h>

#include <algorithm>

#include "analysis/verdict/commands.hpp"
#include "analysis/verdict/evidence.hpp"
#include "analysis/verdict/limits.hpp"

namespace gpupath::analysis {
namespace {

/// Those of the case's hosts of which it leaves something unknown.
Words hosts_left_open(const Evidence& evidence, const CaseResult& result) {
  auto hosts = hosts_of(result.subject);
  const auto works = result.subject.messages() ? evidence.works.find(memory_name(result.subject))
                                               : evidence.works.end();
  std::erase_if(hosts, [&](const std::string& host) {
    const auto position = evidence.position_of(host);
    const bool works_with_others = position && works != evidence.works.end() &&
                                   (works->second[*position][0] || works->second[*position][1]);
    const bool partner_is_the_cause = !result.reason.host.empty() && result.reason.host != host;
    return evidence.is_faulty(host) || (works_with_others && partner_is_the_cause &&
                                        !is_concurrent(pattern_of(result.subject)));
  });
  return hosts;
}

void list_as_unchecked(Evidence& evidence, const CaseResult& result) {
  const doctor::Unchecked skipped{"skipped cases of " + result.subject.benchmark,
                                  result.reason.text};
  const bool names_each = evidence.summary.info.purpose == Purpose::health;
  if (std::ranges::none_of(evidence.unchecked, [&](auto& known) {
        return names_each ? known == skipped : known.what == skipped.what;
      }))
    evidence.unchecked.push_back(skipped);
}

const char* fix_for_missing(Status status, Cause cause) {
  if (cause == Cause::no_gpu)
    return "Make the GPUs usable. For hosts that have none, set expect.gpus to 0.";
  if (status == Status::skipped) return "Provide what is missing, or leave those cases out.";
  return cause == Cause::not_started
             ? "Check the launcher and the settings of MPI and UCX; this blames no host."
             : "Remove the cause, and measure again.";
}

void add_missing_cases(Evidence& evidence) {
  const auto& summary = evidence.summary;
  const auto& expect = summary.info.expect;
  struct Missing {
    const CaseResult* first;
    std::size_t count = 0;
    std::set<std::string> hosts = {};
  };
  std::map<std::pair<Status, Cause>, Missing> by_cause;
  for (const auto& each : summary.cases) {
    if (each.figures || went_wrong(each) || is_imported(each.subject)) continue;
    const auto cause = each.reason.cause;
    // A search goes on with other partners.
    if (summary.info.purpose == Purpose::locate && each.status == Status::failed &&
        cause != Cause::not_started)
      continue;
    if (is_not_needed(summary.info, each) ||
        (each.status == Status::skipped && expect && !each.subject.expect)) {
      list_as_unchecked(evidence, each);
      continue;
    }
    const auto hosts = hosts_left_open(evidence, each);
    if (hosts.empty()) continue;
    auto& missing = by_cause.try_emplace({each.status, cause}, Missing{&each}).first->second;
    ++missing.count;
    missing.hosts.insert(hosts.begin(), hosts.end());
  }
  for (const auto& [key, missing] : by_cause) {
    const bool skipped = key.first == Status::skipped;
    const bool of_launch = key.second == Cause::not_started;
    evidence.add(
        {.place = of_launch ? Place::setup : Place::unknown,
         .rule = of_launch ? "not-started" : "not-measured",
         .hosts = {missing.hosts.begin(), missing.hosts.end()},
         .evidence = fmt::format("{} {} {}: {}.", counted(missing.count, "case"),
                                 missing.count == 1 ? "was" : "were",
                                 skipped ? "skipped" : "not run", missing.first->reason.text),
         .fix = fix_for_missing(key.first, key.second),
         .command = skipped ? shell_command(command_to_repeat(summary.info))
                            : command_to_resume(summary)});
  }
}

void add_unjudged_hosts(Evidence& evidence) {
  const auto& summary = evidence.summary;
  std::set<std::string> named;
  for (const auto& fault : evidence.faults) named.insert(fault.hosts.begin(), fault.hosts.end());
  std::map<std::optional<TestArea>, Words> unjudged;
  for (std::size_t host = 0; host < evidence.nodes.size(); ++host) {
    const auto& areas = evidence.areas[host];
    const auto& name = evidence.nodes[host].name;
    if (areas.empty() && !named.contains(name)) unjudged[std::nullopt].push_back(name);
    for (const auto& [area, judged] : areas) {
      if (!judged && !named.contains(name) && (area != TestArea::host || areas.size() == 1))
        unjudged[area].push_back(name);
    }
  }
  for (const auto& [area, hosts] : unjudged) {
    if (!area) {
      evidence.add({.rule = "not-measured",
                    .hosts = hosts,
                    .evidence = "No case was measured there.",
                    .fix = "Measure it.",
                    .command = summary.info.config.empty()
                                   ? "gpupath run"
                                   : shell_command(Words{"gpupath", "run", "acceptance", "--hosts",
                                                         format_host_list(hosts)})});
      continue;
    }
    const auto what = fmt::format("the figures {}", area == TestArea::network ? "between hosts"
                                                    : area == TestArea::gpu   ? "of the GPUs"
                                                                              : "inside the host");
    constexpr auto why =
        "no ceiling is known, no limit is set, and there are too few like parts to compare";
    // Whoever sets limits has chosen what matters.
    if (summary.info.expect) {
      evidence.unchecked.push_back({what, why});
      continue;
    }
    evidence.add({.rule = "not-judged",
                  .hosts = hosts,
                  .evidence = fmt::format("Nothing stands against {}: {}.", what, why),
                  .fix = "Measure three or more like hosts, or take limits from a good run with "
                         "'gpupath expect GOOD_RUN > good.yaml'.",
                  .command = summary.directory.empty()
                                 ? "gpupath run"
                                 : shell_command(Words{"gpupath", "check", summary.directory,
                                                       "--expect", "good.yaml"})});
  }
}

}  // namespace

void judge_coverage(Evidence& evidence) {
  const auto& summary = evidence.summary;
  add_missing_cases(evidence);
  // These have no set list of cases.
  if (summary.info.purpose != Purpose::benchmarks) return;
  for (const auto& origin : summary.unmatched) {
    evidence.checks.push_back({"run", origin, {"the run has no such case"}});
    evidence.add({.rule = "not-measured",
                  .hosts = evidence.clear_hosts(),
                  .evidence = "The run has no case for the expectation at " + origin + ".",
                  .fix = "Run the config that the expectations are for, or remove that entry.",
                  .command = "gpupath run CONFIG"});
  }
  Check whole{"run", "the whole run"};
  if (!summary.complete) {
    whole.unmet = {
        fmt::format("it holds only {} of {} measurements", summary.stored, summary.info.planned)};
    evidence.add({.rule = "incomplete",
                  .hosts = evidence.clear_hosts(),
                  .evidence = fmt::format("The run holds only {} of {} measurements.",
                                          summary.stored, summary.info.planned),
                  .fix = "Finish it.",
                  .command = command_to_resume(summary)});
  }
  if (summary.info.expect) evidence.checks.push_back(std::move(whole));
  add_unjudged_hosts(evidence);
}

}  // namespace gpupath::analysis

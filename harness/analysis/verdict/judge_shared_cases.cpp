// Cases whose one figure belongs to several hosts, as in an incast. They never blame a host.
#include <fmt/format.h>

#include <algorithm>

#include "analysis/verdict/commands.hpp"
#include "analysis/verdict/pair_test.hpp"

namespace gpupath::analysis {

void judge_shared_cases(Evidence& evidence) {
  const auto& summary = evidence.summary;
  for (const auto& each : summary.cases) {
    const auto& subject = each.subject;
    const auto hosts = hosts_of(subject);
    if (hosts.size() == 1 || is_judged_in_pairs(summary, each)) continue;
    Check check{subject.benchmark, describe(subject)};
    const auto add = [&](const std::string& rule, const std::string& text) {
      const bool explained = each.figures && std::ranges::any_of(hosts, [&](auto& host) {
                               return evidence.is_faulty(host);
                             });
      if (explained || !subject.messages()) return;
      evidence.add(
          {.state = rule == "wrong-data" ? State::faulty : State::inconclusive,
           .rule = rule,
           .hosts = hosts,
           .evidence = fmt::format("{}: {}.", check.subject, text),
           .fix =
               "One case of several hosts does not show which is at fault. Measure them in pairs.",
           .command = command_to_place(summary, subject, hosts, evidence.clear_hosts())});
    };
    if (!each.figures) check.unmet = {describe_absence(each)};
    if (went_wrong(each)) add(failure_rule(each), each.reason.text);
    if (each.figures) {
      const auto reading = reading_of(each);
      for (const auto& shortfall :
           subject.expect ? shortfalls_of(reading, *subject.expect) : std::vector<Shortfall>{})
        check.unmet.push_back(shortfall.text);
      const bool judged =
          has_limit(subject) || reading.rating == Rating::normal || reading.rating == Rating::low;
      if (!judged && fleet_share_of(subject)) check.unmet.emplace_back(too_few_peers);
      if (!check.unmet.empty()) add("limit", join(check.unmet, "; "));
      if (!has_limit(subject) && evidence.is_below_ceiling(each))
        add("below-ceiling", describe_against_ceiling(reading));
      for (const auto& host : hosts) {
        if (const auto position = evidence.position_of(host))
          evidence.measured(*position, TestArea::network, judged);
      }
    }
    if (subject.expect && !is_not_needed(summary.info, each))
      evidence.checks.push_back(std::move(check));
  }
}

}  // namespace gpupath::analysis

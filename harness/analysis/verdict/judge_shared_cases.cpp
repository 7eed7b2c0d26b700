// Cases whose one figure belongs to several hosts, as in an incast or a collective. They never make
// a host faulty.

#include <fmt/format.h>

#include "analysis/figures/copies.hpp"
#include "analysis/verdict/commands.hpp"
#include "analysis/verdict/evidence.hpp"
#include "analysis/verdict/limits.hpp"
#include "analysis/verdict/pair_test.hpp"

namespace gpupath::analysis {
namespace {

class SharedCases {
 public:
  explicit SharedCases(Evidence& evidence) : evidence_(evidence), summary_(evidence.summary) {
    for (const auto& each : summary_.cases) {
      const auto* const collective = each.subject.collective();
      if (each.figures && collective != nullptr && collective->group == Group::rail)
        rails_[test_id(each.subject)].push_back(each.figures->median);
    }
  }

  void judge_case(const CaseResult& result) {
    const auto& subject = result.subject;
    Check check{subject.benchmark, describe(subject)};
    if (went_wrong(result)) add(result, failure_rule(result), result.reason.text);
    check.unmet = result.figures ? judge_figure(result) : Words{describe_absence(result)};
    if (subject.expect && !is_not_needed(summary_.info, result))
      evidence_.checks.push_back(std::move(check));
  }

 private:
  void add(const CaseResult& result, const std::string& rule, const std::string& text) {
    const auto& subject = result.subject;
    const bool has_absent_ranks =
        subject.collective() && result.reason.cause == Cause::hung && !result.reason.host.empty();
    const auto hosts = has_absent_ranks ? Words{result.reason.host} : hosts_of(subject);
    const bool explained = result.figures && std::ranges::any_of(hosts, [&](auto& host) {
                             return evidence_.is_faulty(host);
                           });
    if (explained || subject.local()) return;
    evidence_.add({.state = rule == "wrong-data" ? State::faulty : State::inconclusive,
                   .rule = rule,
                   .hosts = hosts,
                   .evidence = fmt::format("{}: {}.", describe(subject), text),
                   .fix = has_absent_ranks ? "Read that host's kernel log, and measure it in pairs."
                                           : "One case of several hosts does not show which is at "
                                             "fault. Measure them in pairs.",
                   .command = command_to_place(summary_, subject, hosts, evidence_.clear_hosts())});
  }

  /// Of the rails of one collective, if there are three: the median, of two the better.
  [[nodiscard]] std::optional<double> usual_figure(const Case& subject) const {
    const auto found = subject.collective() ? rails_.find(test_id(subject)) : rails_.end();
    if (found == rails_.end() || found->second.size() < 3) return std::nullopt;
    auto figures = found->second;
    std::ranges::sort(figures, {},
                      [&](double figure) { return advantage(subject.metric, figure, 1); });
    return figures[figures.size() / 2];
  }

  /// Returns what is unmet.
  Words judge_figure(const CaseResult& result) {
    const auto& subject = result.subject;
    const auto reading = reading_of(result);
    Words unmet;
    for (const auto& shortfall :
         subject.expect ? shortfalls_of(reading, *subject.expect) : std::vector<Shortfall>{})
      unmet.push_back(shortfall.text);
    const auto given = fleet_share_of(subject);
    const auto usual =
        given || (subject.metric == Metric::bandwidth && subject.size.count >= 1U << 20U)
            ? usual_figure(subject)
            : std::nullopt;
    const bool judged = has_limit(subject) || reading.rating == Rating::normal ||
                        reading.rating == Rating::low || usual;
    if (!judged && given) unmet.emplace_back(too_few_peers);
    if (!unmet.empty()) add(result, "limit", join(unmet, "; "));
    if (usual && advantage(subject.metric, reading.figure, *usual) <
                     given.value_or(is_copied_by_cpu(subject) ? 0.7 : 0.85)) {
      const auto text = describe_against_peers(subject.metric, reading.figure, *usual);
      add(result, "slow-rail", text);
      if (given) unmet.push_back(text);
    } else if (!has_limit(subject) && evidence_.is_below_ceiling(result)) {
      add(result, "below-ceiling", describe_against_ceiling(reading));
    }
    for (const auto& host : hosts_of(subject)) {
      if (const auto position = evidence_.position_of(host))
        evidence_.measured(*position, TestArea::network, judged);
    }
    return unmet;
  }

  Evidence& evidence_;
  const Summary& summary_;
  std::map<std::string, std::vector<double>> rails_;
};

}  // namespace

void judge_shared_cases(Evidence& evidence) {
  SharedCases shared(evidence);
  for (const auto& each : evidence.summary.cases) {
    if (hosts_of(each.subject).size() > 1 && !is_judged_in_pairs(evidence.summary, each))
      shared.judge_case(each);
  }
}

}  // namespace gpupath::analysis

#include <fmt/format.h>

#include <algorithm>

#include "analysis/blame/trials.hpp"
#include "analysis/figures/congestion.hpp"
#include "report/sections/sections.hpp"
#include "report/wording/parts.hpp"

namespace gpupath::report {
namespace {

/// From zero to the greatest, so that a steady figure is a level line.
std::string sparkline(const std::vector<double>& figures) {
  constexpr std::string_view levels = "_.:-=+*#";
  const double top = std::ranges::max(figures);
  std::string line;
  for (const double figure : figures)
    line +=
        levels[std::min(levels.size() - 1, static_cast<std::size_t>(
                                               figure / top * static_cast<double>(levels.size())))];
  return line;
}

}  // namespace

void add_congestion(Document& out, const analysis::Summary& summary) {
  using analysis::Figures;
  TextTable table;
  table.set_details({"slow 1%", "load rate", "drops"});
  Results shown;
  for (const auto& each : analysis::impacts_of(summary.cases)) {
    const auto& subject = each.loaded->subject;
    const auto unit = unit_for(subject.metric, each.quiet->figures->median);
    const auto change = [&](double Figures::*which) {
      return unit.number(*each.quiet->figures.*which) + " -> " +
             unit.number(*each.loaded->figures.*which);
    };
    const auto count = [all = each.counts()](Counter kind) {
      const auto found = all.find(kind);
      return found ? std::to_string(*found) : "unknown";
    };
    shown.push_back(each.loaded);
    table.add_row({{"test, load", subject.benchmark + ", " + subject.parameters.at(congestion_key)},
                   {"median", fmt::format("{} {}", change(&Figures::median), unit.name), right},
                   {"worse", rounded(each.factor(&Figures::median)) + "x", right},
                   {"slow 1%", change(&Figures::p99), right},
                   {"1% worse", rounded(each.factor(&Figures::p99)) + "x", right},
                   {"pauses", count(Counter::pauses), right},
                   {"ECN marks", count(Counter::ecn_marks), right},
                   {"drops", count(Counter::drops), right},
                   {"load rate",
                    rate_text(each.loaded->load.value_or(LoadResult{}).per_second / 1e9), right}});
  }
  if (shown.empty()) return;
  add_title(out, "Quiet -> under congestion, for the hosts that suffer most", shown);
  out.add(std::move(table));
}

void add_over_time(Document& out, const analysis::Summary& summary, std::size_t most) {
  for (auto& results : group_by(
           summary, [](auto& each) { return steps_over_time(each).size() > 1 ? "all" : ""; })) {
    const bool has_more = results.size() > most;
    add_title(out, has_more ? "Over time, those that changed most" : "Over time", results);
    if (has_more) {
      std::ranges::stable_sort(results, {}, [](auto* each) { return steadiness_of(*each); });
      results.resize(most);
    }
    for (const auto* each : results) {
      const auto steps = steps_over_time(*each);
      const auto [low, high] = std::ranges::minmax(steps);
      const auto* const remark = !each->figures ? "  THEN NO FIGURE"
                                 : analysis::is_unstable(each->subject.metric, *each->figures)
                                     ? "  UNSTABLE"
                                     : "";
      out.add(Item{
          describe(each->subject),
          {fmt::format("{}  {} to {}{}", sparkline(steps), rounded(each->subject.metric, low, high),
                       rounded(each->subject.metric, high), remark)}});
    }
  }
}

void add_counters(Document& out, const analysis::Summary& summary) {
  // Loopback reorders and retransmits when a rank is merely late.
  const auto troubled = [](const analysis::CaseResult& each) {
    return is_between_hosts(each.subject) && !describe_trouble(each.counts).empty() ? "all" : "";
  };
  for (const auto& results : group_by(summary, troubled)) {
    constexpr std::size_t most = 20;
    constexpr std::size_t most_flows = 8;
    add_title(out, "Counters that moved (of all traffic on those hosts' ports)", {});
    for (const auto* each : std::span(results).first(std::min(results.size(), most))) {
      Item item{describe(each->subject) + ": " + describe_trouble(each->counts)};
      for (std::size_t i = 0; i < each->flow_counts.size() && item.details.size() < most_flows;
           ++i) {
        if (const auto own = describe_trouble(each->flow_counts[i]);
            !own.empty() && analysis::has_independent_flows(each->subject))
          item.details.push_back(name_of(each->subject, each->subject.messages()->links[i]) + ": " +
                                 own);
      }
      out.add(std::move(item));
    }
    if (results.size() > most)
      out.add(Item{fmt::format("and {} more; see --format csv", results.size() - most)});
  }
}

}  // namespace gpupath::report

#include <fmt/format.h>

#include <cmath>

#include "analysis/doctor/rule.hpp"
#include "analysis/figures/copies.hpp"
#include "benchmarks/registry.hpp"
#include "fabric/advice.hpp"

namespace gpupath::doctor {
namespace {

using enum Severity;

struct SlowestLink {
  double figure = INFINITY;
  std::string name;

  void add(double other, const std::string& its_name) {
    if (other < figure) *this = {other, its_name};
  }
};

/// Of the pairs that were measured among the collective's own ranks, with its kind of memory.
SlowestLink slowest_link(const RuleInput& input, const Case& subject) {
  const auto names = hosts_of(subject);
  const std::set hosts(names.begin(), names.end());
  const auto is_like = [&](const Case& pair) {
    const auto* const messages = pair.messages();
    const auto memory = subject.collective()->memory;
    if (pair.metric != Metric::bandwidth || pair.size.count < 1U << 20U) return false;
    if (messages == nullptr)
      return hosts.size() == 1 && uses_nccl(subject) && pair.local() &&
             pair.local()->pattern == PeerPattern::matrix && !pair.local()->load &&
             !analysis::copies_both_ways(pair);
    return hosts.size() > 1 && is_between_hosts(pair) && !messages->two_way &&
           messages->links.empty() && messages->memory.sender == memory &&
           messages->memory.receiver == memory &&
           messages->transport.name == subject.transport()->name;
  };
  std::map<std::string, double> best;
  for (const auto* each : input.measured) {
    const auto& ends = each->subject.participants;
    if (ends.size() != 2 || !hosts.contains(ends[0].host) || !hosts.contains(ends[1].host) ||
        !is_like(each->subject))
      continue;
    auto& figure = best[name_of(each->subject, {0, 1})];
    figure = std::max(figure, figure_of(each));
  }
  SlowestLink slowest;
  for (const auto& [name, figure] : best) slowest.add(figure, name);
  const auto& nodes = input.summary.info.cluster.nodes;
  for (const auto& matrix : input.summary.matrices) {
    if (!is_like(matrix.example)) continue;
    for (const auto& cell : matrix.cells) {
      if (cell.figure() < slowest.figure && hosts.contains(nodes[cell.from].name) &&
          hosts.contains(nodes[cell.to].name))
        slowest.add(cell.figure(),
                    fmt::format("{}->{} on rail {}", nodes[cell.from].name, nodes[cell.to].name,
                                matrix.example.messages()->rail));
    }
  }
  return slowest;
}

void below_pairs(const RuleInput& input, RuleOutput& out) {
  const auto curve_of = [](const CaseResult& each) {
    return each.subject.collective() && each.subject.metric == Metric::bandwidth
               ? series_id(each.subject)
               : "";
  };
  for (const auto& curve : group(input.measured, curve_of)) {
    const auto* const peak = std::ranges::max(curve, {}, figure_of);
    const auto& largest =
        std::ranges::max(curve, {}, [](auto* each) { return each->subject.size; })->subject;
    const auto link = slowest_link(input, largest);
    // In an all-to-all, the ranks of a host may share one NIC.
    const auto sharing =
        benchmarks::collective_of(largest).call == Call::alltoall && is_between_hosts(largest)
            ? largest.participants.size() / hosts_of(largest).size()
            : 1;
    const double due = link.figure / static_cast<double>(sharing);
    if (link.name.empty() || figure_of(peak) > due / 2 ||
        !analysis::is_large_collective(largest, due * 1e9))
      continue;
    out.add(
        warning, describe_series(peak->subject),
        fmt::format(
            "Its bus bandwidth peaks at {} GB/s, though its slowest link, {}, carries {} alone.",
            rounded(figure_of(peak)), link.name, rounded(link.figure)),
        largest.collective()->reduces_on_cpu
            ? fabric::advice::reduction_on_cpu
            : "Look for links that pairs share, and compare its path with theirs.",
        due / figure_of(peak));
  }
}

}  // namespace

std::vector<Rule> collective_rules() {
  return {{"collective-below-pairs", nullptr, below_pairs}};
}

}  // namespace gpupath::doctor

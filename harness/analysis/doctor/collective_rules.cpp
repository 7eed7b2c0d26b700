#include <fmt/format.h>

#include <cmath>

#include "analysis/doctor/rule.hpp"
#include "analysis/figures/copies.hpp"
#include "benchmarks/registry.hpp"

namespace gpupath::doctor {
namespace {

/// Of the pairs that were measured among the collective's own ranks, with its kind of memory.
CollectiveBelowLink slowest_link(const RuleInput& input, const Case& subject) {
  const auto names = hosts_of(subject);
  const std::set hosts(names.begin(), names.end());
  const auto is_like = [&](const Case& pair) {
    const auto* const messages = pair.messages();
    const auto memory = subject.collective()->memory;
    if (pair.metric != Metric::bandwidth || pair.size < policy::large_transfer) return false;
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
  CollectiveBelowLink slowest{nullptr, "", {}, INFINITY};
  for (const auto& [name, figure] : best) {
    if (figure < slowest.figure) slowest = {nullptr, name, {}, figure};
  }
  const auto& nodes = input.summary.info.cluster.nodes;
  for (const auto& matrix : input.summary.matrices) {
    if (!is_like(matrix.example)) continue;
    for (const auto& cell : matrix.cells) {
      if (cell.figure() < slowest.figure && hosts.contains(nodes[cell.from].name) &&
          hosts.contains(nodes[cell.to].name))
        slowest = {nullptr, nodes[cell.from].name + "->" + nodes[cell.to].name,
                   matrix.example.messages()->rail, cell.figure()};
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
    auto link = slowest_link(input, largest);
    link.peak = peak;
    // In an all-to-all, the ranks of a host may share one NIC.
    const auto sharing =
        benchmarks::collective_of(largest).call == Call::alltoall && is_between_hosts(largest)
            ? largest.participants.size() / hosts_of(largest).size()
            : 1;
    const double due = link.figure / static_cast<double>(sharing);
    if (link.link.empty() || figure_of(peak) > policy::collective_share_of_link * due ||
        !analysis::is_large_collective(largest, due * 1e9))
      continue;
    out.add(warning, "", link, due / figure_of(peak));
  }
}

}  // namespace

std::vector<RuleEntry> collective_rules() {
  return {{Rule::collective_below_pairs, nullptr, below_pairs}};
}

}  // namespace gpupath::doctor

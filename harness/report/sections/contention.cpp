#include "analysis/figures/contention.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report/sections/sections.hpp"

namespace gpupath::report {
namespace {

using analysis::CaseResult;

std::string describe_experiment(const Case& subject) {
  return fmt::format("{} on {} at {}: {}", subject.benchmark, subject.participants.front().host,
                     format_bytes(subject.size), describe_settings(settings_of(subject)));
}

/// A GPU's flows side by side: the slowest one's times, and the stalls of all.
analysis::Spread spread_of(const analysis::Figures& figures, std::size_t role) {
  analysis::Spread all;
  for (const auto& flow : figures.flows) {
    if (flow.role != role) continue;
    const auto& own = flow.spread;
    all = {std::max(all.median, own.median), std::max(all.p99, own.p99),
           std::max(all.worst, own.worst), all.count + own.count, all.stalls + own.stalls};
  }
  return all;
}

void add_gpus_at_once(Document& out, const CaseResult& result) {
  const auto gpus = gpus_of(result.subject);
  const auto together = analysis::figure_of_each(result.subject, *result.figures);
  const auto slowdowns = analysis::slowdowns(result);
  TextTable table;
  for (std::size_t role = 0; role < gpus.size(); ++role) {
    auto row = spread_cells(spread_of(*result.figures, role));
    row.insert(
        row.begin(),
        {{"GPU", std::to_string(gpus[role]), right},
         {"GB/s alone", rounded(result.alone[role]), right},
         {"together", rounded(together[role]), right},
         {"slowdown",
          std::isfinite(slowdowns[role]) ? fmt::format("{:.2f}x", slowdowns[role]) : "starved",
          right}});
    table.add_row(row);
  }
  add_title(out,
            fmt::format("{} GPUs at once, {}", gpus.size(), describe_experiment(result.subject)),
            {&result});
  out.add(std::move(table));
}

std::string describe_groups(const analysis::GpuGroups& groups) {
  Words words;
  for (const auto& group : groups) {
    if (group.size() > 1) words.push_back("{" + format_ranges(group) + "}");
  }
  return words.empty() ? "none" : join(words, " ");
}

void add_sharing(Document& out, const analysis::Sharing& sharing) {
  add_title(out, "Shared bottlenecks, " + describe_experiment(sharing.example->subject),
            {sharing.example});
  out.add(Item{"GPUs that slow each other in pairs: " + describe_groups(sharing.measured) +
               (sharing.consistent ? "" : " (but not every pair within a group does)")});
  const auto& expected = sharing.by_topology;
  out.add(Item{"GPUs behind one PCIe switch:        " +
               (expected ? describe_groups(*expected) +
                               (*expected == sharing.measured ? " (the same)" : " (they differ)")
                         : "unknown")});
}

}  // namespace

void add_contention(Document& out, const analysis::Summary& summary) {
  const auto experiment_of = [](const CaseResult& each) {
    return each.alone.empty() ? "" : analysis::experiment_of(each.subject);
  };
  for (const auto& results : group_by(summary, experiment_of)) {
    // The largest set; of several, the slowest.
    add_gpus_at_once(out, **std::ranges::max_element(results, {}, [](const CaseResult* each) {
                       return std::pair(each->alone.size(), -each->figures->median);
                     }));
  }
}

void add_shared_bottlenecks(Document& out, const analysis::Summary& summary) {
  for (const auto& sharing : analysis::sharing_groups(summary)) add_sharing(out, sharing);
}

}  // namespace gpupath::report

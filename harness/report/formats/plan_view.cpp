#include "report/formats/plan_view.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "fabric/variables.hpp"
#include "plan/launches.hpp"
#include "report/document/text_table.hpp"
#include "report/sections/hardware.hpp"
#include "report/sections/sections.hpp"
#include "report/sections/skips.hpp"

namespace gpupath::report {
namespace {

// A large cluster repeats itself; the totals still count everything.
constexpr std::size_t most_ranks_shown = plan::outlined_ranks;
constexpr std::size_t most_launches_shown = 32;
constexpr std::size_t most_curves_shown = 256;

void print_placement(std::ostream& out, const Cluster& cluster) {
  out << fmt::format("Placement: {} on {}\n", counted(cluster.ranks.size(), "rank"),
                     counted(cluster.nodes.size(), "host"));
  TextTable table;
  for (std::size_t i = 0; i < std::min(cluster.ranks.size(), most_ranks_shown); ++i) {
    const auto& rank = cluster.ranks[i];
    const auto& node = cluster.nodes[rank.node];
    table.add_row(
        {{"rank", std::to_string(i), right},
         {"host", node.name},
         {"GPU",
          rank.gpu ? fmt::format("GPU{} {}", *rank.gpu, node.gpus[*rank.gpu].pci.bus_id) : ""},
         {"NUMA", rank.numa ? std::to_string(*rank.numa) : "any"},
         {"NIC", rank.nic ? node.nics[*rank.nic].name : ""},
         {"CPUs", (rank.cpus.empty() ? "inherited" : format_ranges(rank.cpus)) +
                      (rank.shares_cpus ? " (shared)" : "")}});
  }
  out << table.render();
  if (cluster.ranks.size() > most_ranks_shown) {
    out << fmt::format("  and {} more\n", cluster.ranks.size() - most_ranks_shown);
  }
}

void print_settings(std::ostream& out, const Launch& launch) {
  std::vector<std::pair<std::string, std::vector<unsigned>>> groups;
  const auto shown = std::min(launch.ranks.size(), most_ranks_shown);
  for (std::size_t i = 0; i < shown; ++i) {
    Words settings;
    auto env = launch.setups[i].env;
    fabric::hide_values(env);
    for (const auto& [name, value] : env) {
      if (!fabric::configures_mpi(name)) settings.push_back(fmt::format("{}={}", name, value));
    }
    const auto text = shell_command(settings);
    if (groups.empty() || groups.back().first != text)
      groups.emplace_back(text, std::vector<unsigned>{});
    groups.back().second.push_back(static_cast<unsigned>(launch.ranks[i]));
  }
  for (const auto& [text, ranks] : groups) {
    out << fmt::format("  {} {}: {}\n", ranks.size() > 1 ? "ranks" : "rank", format_ranges(ranks),
                       text.empty() ? "UCX's defaults" : printable(text));
  }
  if (shown < launch.ranks.size())
    out << fmt::format("  and {}\n", counted(launch.ranks.size() - shown, "more rank"));
}

void print_ceiling(std::ostream& out, const Case& subject, const Cluster& cluster) {
  if (const auto ceiling = analysis::Ceilings(cluster).of({subject}))
    out << "    ceiling " << describe_ceiling(*ceiling) << '\n';
}

/// A line for each curve.
void print_cases(std::ostream& out, const std::vector<Case>& cases, const Cluster& cluster) {
  std::size_t shown = 0;
  for (auto first = cases.begin(); first != cases.end();) {
    if (first->slice > 1) {
      ++first;
      continue;
    }
    // Those over many hosts come last, and are what a large plan is read for.
    if (++shown > most_curves_shown && !is_between_hosts(*first)) {
      const auto next = std::find_if(first, cases.end(), is_between_hosts);
      out << fmt::format("  and {}\n",
                         counted(static_cast<std::size_t>(next - first), "more case"));
      first = next;
      continue;
    }
    const auto series = series_id(*first);
    const auto last =
        std::find_if(first, cases.end(), [&](auto& each) { return series_id(each) != series; });
    const auto sizes = last - first == 1
                           ? describe_size(first->metric, first->size)
                           : fmt::format("{} sizes, {} to {}", last - first, describe_size(*first),
                                         describe_size(last[-1]));
    out << fmt::format("  {}: {}\n",
                       printable(describe_series(first->slice > 0 ? as_planned(*first) : *first)),
                       sizes);
    print_ceiling(out, *first, cluster);
    first = last;
  }
}

}  // namespace

void PlanTotals::add(const Plan& plan, const std::vector<Launch>& its_launches, Seconds its_time,
                     unsigned times) {
  for (const auto& each : its_launches) cases += case_count(each) * times;
  launches += its_launches.size() * times;
  repeats = plan.repeats;
  time += its_time * times;
  host_footprint = std::max(host_footprint, plan.host_footprint);
  gpu_footprint = std::max(gpu_footprint, plan.gpu_footprint);
}

void print_hosts(std::ostream& out, const Cluster& cluster) {
  print_placement(out, cluster);
  Document notes;
  add_by_host(notes, "Ports that are no rails on", cluster, describe_unused_ports);
  write_text(out, notes, {});
}

void print_launches(std::ostream& out, const Plan& plan, const std::vector<Launch>& launches,
                    const Words& commands) {
  for (std::size_t i = 0; i < std::min(launches.size(), most_launches_shown); ++i) {
    const auto& launch = launches[i];
    out << fmt::format("\nLaunch {}: {}{}\n", i + 1, counted(case_count(launch), "case"),
                       launch.transport.empty() ? "" : " over " + launch.transport);
    if (i < commands.size()) out << "  $ " << printable(commands[i]) << '\n';
    print_settings(out, launch);
    print_cases(out, launch.cases, plan.cluster);
    for (const auto& each : launch.all_pairs_tests) {
      const auto& all = each.all;
      out << fmt::format("  {} {} over {}, all pairs of {} on rail {}: {}, {} at a time in {}\n",
                         all.benchmark, name_of(all.messages()->memory),
                         all.messages()->transport.name, counted(all.participants.size(), "host"),
                         all.messages()->rail, format_bytes(all.size), all.participants.size() / 2,
                         counted(each.step_count(), "step"));
      print_ceiling(out, each.between({0, 1}), plan.cluster);
    }
  }
  if (launches.size() > most_launches_shown) {
    out << fmt::format("\nand {} more\n", launches.size() - most_launches_shown);
  }

  out << '\n';
  for (const auto& line : describe_by_reason("Skips", plan.skipped)) out << line << '\n';
}

void print_totals(std::ostream& out, const PlanTotals& totals) {
  out << fmt::format(
      "{} in {}, {}\n", counted(totals.cases, "case"), counted(totals.launches, "launch"),
      totals.repeats == 1 ? "run once" : fmt::format("run {} times", totals.repeats));
  if (totals.cases == 0) return;
  out << fmt::format("Time: up to about {}, and more on slow links\n", format_duration(totals.time))
      << fmt::format("Memory: up to {} on a host, and {} on a GPU\n",
                     format_capacity(totals.host_footprint), format_capacity(totals.gpu_footprint));
}

void print_plan(std::ostream& out, const Plan& plan, const std::vector<Launch>& launches,
                const Words& commands, Seconds time) {
  PlanTotals totals;
  totals.add(plan, launches, time);
  print_hosts(out, plan.cluster);
  print_launches(out, plan, launches, commands);
  print_totals(out, totals);
}

}  // namespace gpupath::report

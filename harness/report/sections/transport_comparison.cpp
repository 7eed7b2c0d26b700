#include <fmt/format.h>

#include "report/differences/transports.hpp"
#include "report/sections/sections.hpp"

namespace gpupath::report {
namespace {

std::string describe_sizes(const std::vector<Bytes>& sizes) {
  if (sizes.size() == 1) return format_bytes(sizes.front());
  return fmt::format("{} sizes from {} to {}", sizes.size(), format_bytes(sizes.front()),
                     format_bytes(sizes.back()));
}

void add_ratios(Document& out, const TransportComparison& comparison) {
  TextTable table;
  for (const auto& row : comparison.rows) {
    std::vector<TextTable::Cell> cells{{"size", format_bytes(row.front()->subject.size), right}};
    for (std::size_t i = 0; i < row.size(); ++i) {
      const auto ratio =
          i == 0 ? "" : fmt::format(" {:>5}x", rounded(advantage_of(*row[i], *row.front())));
      cells.push_back({comparison.transports[i], rounded(row[i]->figures->median) + ratio, right});
    }
    table.add_row(cells);
  }
  out.add(std::move(table));
}

void add_advice(Document& out, const TransportComparison& comparison,
                const TransportComparison::Advice& advice) {
  out.add(Item{
      fmt::format("{} {} {} at {}, by up to {}x{}{}", comparison.transports[advice.transport],
                  advice.sure ? "beats" : "may beat", comparison.transports.front(),
                  describe_sizes(advice.wins), rounded(advice.greatest_gain),
                  advice.losses.empty() ? "" : ", but loses at " + describe_sizes(advice.losses),
                  advice.sure ? ":" : "; to be sure, add --set repeats=5")});
  if (!advice.sure) return;
  Code code;
  for (const auto& [host, settings] : advice.settings) {
    if (!host.empty()) code.lines.push_back("# on " + host);
    for (const auto& [name, value] : settings)
      code.lines.push_back(value ? fmt::format("export {}={}", name, shell_command(Words{*value}))
                                 : "unset " + name);
  }
  out.add(std::move(code));
}

}  // namespace

void add_transport_comparisons(Document& out, const analysis::Summary& summary) {
  for (const auto& comparison : compare_transports(summary.cases)) {
    auto subject = comparison.rows.front().front()->subject;
    subject.messages()->transport.name = "each transport";
    add_title(out,
              fmt::format("{}: {}, and times as fast as {}", describe_series(subject),
                          unit_of(subject.metric), comparison.transports.front()),
              comparison.rows.front());
    add_ratios(out, comparison);
    Words leads;
    for (const auto& lead : comparison.leads())
      leads.push_back(fmt::format("{} from {}", comparison.transports[lead.transport],
                                  format_bytes(lead.from)));
    out.add(Item{"Fastest: " + (leads.empty() ? "none, beyond the noise" : join(leads, ", then ")) +
                 "."});
    if (comparison.has_auto) {
      const auto worst = comparison.shortfall();
      out.add(Item{fmt::format("{} reached at least {:.0f}% of the best (at {}).",
                               comparison.transports.front(), 100 * worst.share,
                               format_bytes(worst.size))});
    }
    if (const auto advice = comparison.advice()) add_advice(out, comparison, *advice);
  }
}

}  // namespace gpupath::report

#include "report/sections.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "report/formats.hpp"

namespace gpupath::report {

std::vector<Results> group_by(const analysis::Summary& summary,
                              const std::function<std::string(const analysis::CaseResult&)>& key) {
  std::vector<Results> groups;
  std::map<std::string, std::size_t> positions;
  for (const auto& result : summary.cases) {
    const auto name = key(result);
    if (name.empty()) continue;
    const auto [position, is_new] = positions.try_emplace(name, groups.size());
    if (is_new) groups.emplace_back();
    groups[position->second].push_back(&result);
  }
  return groups;
}

void print_title(std::ostream& out, const std::string& title, const Results& results) {
  const bool simulated = std::ranges::any_of(results, &analysis::CaseResult::simulated);
  out << '\n'
      << printable(title) << (simulated ? fmt::format("  [{}]", simulated_label) : "") << '\n';
}

std::string describe_settings(const Parameters& settings) {
  Words words;
  for (const auto& [name, value] : settings) words.push_back(fmt::format("{} {}", name, value));
  return join(words, ", ");
}

std::string rounded(double figure) {
  return format_significant(figure, 3);
}

std::string rounded(const std::vector<double>& figures) {
  Words words;
  for (const auto figure : figures) words.push_back(rounded(figure));
  return join(words, " ");
}

std::string unit_of(Metric metric) {
  return metric == Metric::latency ? "us" : "GB/s";
}

std::vector<TextTable::Cell> spread_cells(const analysis::Spread& spread) {
  constexpr auto right = TextTable::Align::right;
  return {{"one copy", format_duration(spread.median), right},
          {"p99", format_duration(spread.p99), right},
          {"worst", format_duration(spread.worst), right},
          {"stalls", fmt::format("{}/{}", spread.stalls, spread.count), right}};
}

}  // namespace gpupath::report

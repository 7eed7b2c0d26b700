#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "report/sections.hpp"

namespace gpupath::report {
namespace {

using analysis::CaseResult;

/// Where a case stands in a matrix, and what all cases of that matrix share.
struct Position {
  std::string title;
  std::string corner;
  /// Row and column, each by a number to sort on and a name.
  std::pair<std::size_t, std::string> from;
  std::pair<std::size_t, std::string> to;
};

std::optional<Position> position_of(const Case& subject) {
  if (!subject.local) return std::nullopt;
  const auto& local = *subject.local;
  const auto gpus = gpus_of(subject);
  const auto named = [](const char* prefix, unsigned number) {
    return std::pair<std::size_t, std::string>(number, prefix + std::to_string(number));
  };
  auto settings = settings_of(subject);
  Position position;
  if (local.pattern == PeerPattern::matrix && gpus.size() == 2) {
    position = {"", "from \\ to", named("GPU", gpus[0]), named("GPU", gpus[1])};
    settings.erase("pattern");
  } else if (local.cpu_node && local.numa.kind == NumaSide::Kind::node) {
    position = {"", "cores \\ memory", named("node ", *local.cpu_node),
                named("node ", local.numa.node)};
    settings.erase("cpu_node");
    settings.erase("numa");
  } else {
    return std::nullopt;
  }
  settings.erase("measure");
  position.title =
      fmt::format("{} on {}, {} at {}: {}", subject.benchmark, subject.participants.front().host,
                  unit_of(subject.metric), format_bytes(subject.size), describe_settings(settings));
  return position;
}

std::string cell_text(const CaseResult& result) {
  if (!result.figures) return result.status == Status::failed ? "FAILED " : "skipped ";
  return rounded(result.figures->median) +
         (result.figures->stopped_by == StopReason::max_time ? "*" : " ");
}

}  // namespace

bool is_in_matrix(const Case& subject) {
  return position_of(subject).has_value();
}

void print_matrices(std::ostream& out, const analysis::Summary& summary) {
  const auto title_of = [](const CaseResult& each) {
    return position_of(each.subject).value_or(Position{}).title;
  };
  for (const auto& results : group_by(summary, title_of)) {
    if (std::ranges::all_of(results, [](auto* each) { return each->status == Status::skipped; }))
      continue;
    using Label = decltype(Position::from);
    std::map<Label, std::map<Label, std::string>> rows;
    std::set<Label> columns;
    analysis::Spread all;
    for (const auto* each : results) {
      const auto position = position_of(each->subject).value();
      rows[position.from][position.to] = cell_text(*each);
      columns.insert(position.to);
      const auto spread = each->figures ? each->figures->spread : analysis::Spread{};
      all = {.worst = std::max(all.worst, spread.worst),
             .count = all.count + spread.count,
             .stalls = all.stalls + spread.stalls};
    }
    const auto first = position_of(results.front()->subject).value();
    TextTable table;
    for (auto& [from, cells] : rows) {
      std::vector<TextTable::Cell> row{{first.corner, from.second}};
      for (const auto& to : columns) {
        row.push_back(
            {to.second + " ", cells.contains(to) ? cells[to] : "- ", TextTable::Align::right});
      }
      table.add_row(row);
    }
    print_title(out, first.title, results);
    out << table.render();
    if (all.stalls > 0) {
      out << fmt::format("  {} of {} operations stalled; the slowest took {}.\n", all.stalls,
                         all.count, format_duration(all.worst));
    }
  }
}

}  // namespace gpupath::report

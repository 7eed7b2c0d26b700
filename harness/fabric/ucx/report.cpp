#include "fabric/ucx/report.hpp"

#include <algorithm>
#include <charconv>
#include <limits>

namespace gpupath::fabric {
namespace {

/// "8184", "256K" or "inf".
std::optional<std::uint64_t> parse_bound(std::string_view text) {
  if (text == "inf") return std::numeric_limits<std::uint64_t>::max();
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{}) return std::nullopt;
  const auto suffix = text.substr(static_cast<std::size_t>(end - text.data()));
  if (suffix.empty()) return value;
  const auto power = std::string_view("KMGTPE").find(suffix);
  if (suffix.size() > 1 || power == std::string_view::npos) return std::nullopt;
  return value << (10 * (power + 1));
}

std::optional<ProtocolRow> parse_row(std::span<const std::string> cells) {
  const std::string_view range = cells[0];
  const auto dots = range.find("..");
  const auto first = parse_bound(range.substr(0, dots));
  const auto last = dots == std::string_view::npos ? first : parse_bound(range.substr(dots + 2));
  if (!first || !last) return std::nullopt;
  const bool guess = cells[1].starts_with("(?) ");
  return ProtocolRow{*first, *last, guess, cells[1].substr(guess ? 4 : 0), cells[2]};
}

/// Without the "[time] [host:pid:thread]" before it.
std::string_view message_of(std::string_view line) {
  for (line = trim(line); line.starts_with('[') && contains(line, "]");)
    line = trim(line.substr(line.find(']') + 1));
  return line;
}

/// From "unused environment variables: UCX_A (maybe: UCX_B?); UCX_C".
Words unused_variables_in(std::string_view message) {
  message = message.substr(0, message.find("(set UCX_"));
  Words names;
  for (const auto& part :
       split(message.substr(std::min(message.size(), message.find(": UCX_"))), ';')) {
    if (const auto at = part.find("UCX_"); at != std::string::npos)
      names.emplace_back(trim(part.substr(at)));
  }
  return names;
}

}  // namespace

const ProtocolRow* ProtocolTable::row_for(Bytes size) const {
  const auto found = std::ranges::find_if(rows, [&](const ProtocolRow& row) {
    return row.first <= size.count && size.count <= row.last;
  });
  return found != rows.end() ? &*found : nullptr;
}

// From UCX 1.22 a heading takes two lines of one cell; before, one line of two.
void UcxReport::add_cells(const Words& cells) {
  if (cells.size() == 1 && !tables.empty() && tables.back().operation.empty()) {
    tables.back().operation = cells[0];
  } else if (cells.size() <= 2) {
    tables.push_back({cells[0], cells.size() == 2 ? cells[1] : "", {}});
  } else if (auto row = parse_row(std::span(cells).last(3)); row && !tables.empty()) {
    tables.back().rows.push_back(std::move(*row));
  }
}

bool UcxReport::add(std::string_view line) {
  const auto message = message_of(line);
  if (message.starts_with("+-")) return true;
  if (message.size() > 2 && message.starts_with('|') && message.ends_with('|')) {
    auto cells = split(message.substr(1, message.size() - 2), '|');
    for (auto& cell : cells) cell = std::string(trim(cell));
    add_cells(cells);
    return true;
  }
  if (contains(message, "UCX  WARN") && contains(message, "unused env")) {
    for (const auto& name : unused_variables_in(message)) add_once(unused_variables, name);
    return true;
  }
  const auto level = message.find("UCX  INFO");
  const auto open = message.find(" tag(");
  if (level != std::string_view::npos && open != std::string_view::npos && open > level) {
    auto lanes = split(message.substr(open + 5, message.find(')', open) - open - 5), ' ');
    std::erase(lanes, "");
    endpoints.push_back({std::string(trim(message.substr(level + 9, open - level - 9))), lanes});
  }
  return level != std::string_view::npos || contains(message, "UCX  DIAG") ||
         contains(message, "(set UCX_WARN_UNUSED");
}

}  // namespace gpupath::fabric

#include <fmt/format.h>

#include <algorithm>

#include "report/columns.hpp"
#include "report/formats.hpp"

namespace gpupath::report {
namespace {

struct CellWriter {
  std::string& line;

  void operator()(std::monostate /*nothing*/) const {}
  void operator()(std::uint64_t value) const { line += fmt::format_int(value).c_str(); }
  void operator()(unsigned value) const { (*this)(std::uint64_t{value}); }
  void operator()(double value) const { line += format_significant(value, 6); }
  void operator()(bool value) const { line += value ? "true" : "false"; }

  template <typename Number>
  void operator()(std::span<const Number> values) const {
    for (const auto& value : values) {
      if (&value != values.data()) line += ' ';
      (*this)(value);
    }
  }

  void operator()(std::span<const std::string> words) const {
    (*this)(std::string_view(join(words, " ")));
  }

  void operator()(std::string_view text) const {
    // A spreadsheet runs a cell that starts like a formula; the apostrophe keeps it text.
    const bool formula = trim(text).substr(0, 1).find_first_of("=+-@") == 0 ||
                         text.substr(0, 1).find_first_of("\t\r") == 0;
    const bool plain = std::ranges::none_of(text, [](char letter) {
      return letter == ',' || letter == ';' || letter == '"' || letter == '\r' || letter == '\n';
    });
    if (!plain) line += '"';
    if (formula) line += '\'';
    if (contains(text, "\"")) {
      line += join(split(text, '"'), "\"\"");
    } else {
      line += text;
    }
    if (!plain) line += '"';
  }
};

}  // namespace

Words print_csv(std::ostream& out, const Run& run) {
  std::string line;
  const auto print = [&](const analysis::CaseResult& result, bool heading) {
    line.clear();
    for_each_field(run.info, result, [&](std::string_view name, const Content& content) {
      std::visit(CellWriter{line}, heading ? Content(name) : content);
      line += ',';
    });
    line.back() = '\n';
    out << line;
  };
  print({}, true);
  const auto summary = analysis::summarize(run, [&](const auto& result) { print(result, false); });
  for (const auto& result : summary.cases) print(result, false);
  return summary.warnings;
}

}  // namespace gpupath::report

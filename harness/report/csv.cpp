#include <fmt/format.h>

#include "report/columns.hpp"
#include "report/formats.hpp"

namespace gpupath::report {
namespace {

struct CellWriter {
  std::string operator()(std::monostate /*nothing*/) const { return {}; }
  std::string operator()(std::uint64_t value) const { return std::to_string(value); }
  std::string operator()(unsigned value) const { return std::to_string(value); }
  std::string operator()(double value) const { return format_significant(value, 6); }
  std::string operator()(bool value) const { return value ? "true" : "false"; }

  template <typename Number>
  std::string operator()(const std::vector<Number>& values) const {
    Words words;
    for (const auto value : values) words.push_back((*this)(value));
    return join(words, " ");
  }

  std::string operator()(const Words& words) const { return (*this)(join(words, " ")); }

  std::string operator()(std::string text) const {
    // A spreadsheet runs a cell that starts like a formula; the apostrophe keeps it text.
    if (trim(text).find_first_of("=+-@") == 0 || text.find_first_of("\t\r") == 0)
      text.insert(0, "'");
    if (text.find_first_of(",;\"\r\n") == std::string::npos) return text;
    return '"' + join(split(text, '"'), "\"\"") + '"';
  }
};

}  // namespace

void print_csv(std::ostream& out, const analysis::Summary& summary) {
  Words cells;
  for (const auto& field : fields_of(summary.info, {})) cells.emplace_back(field.name);
  out << join(cells, ",") << '\n';
  for (const auto& result : summary.cases) {
    cells.clear();
    for (const auto& field : fields_of(summary.info, result)) {
      cells.push_back(std::visit(CellWriter{}, field.content));
    }
    out << join(cells, ",") << '\n';
  }
}

}  // namespace gpupath::report

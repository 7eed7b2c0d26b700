#include "report/text_table.hpp"

#include <algorithm>

namespace gpupath::report {

void TextTable::add_row(const std::vector<Cell>& cells) {
  auto next = columns_.begin();
  for (const auto& cell : cells) {
    auto column = std::ranges::find(columns_, cell.heading, &Column::heading);
    if (column == columns_.end()) column = columns_.insert(next, {cell.heading, cell.align, {}});
    column->cells.resize(rows_);
    column->cells.push_back(printable(cell.text));
    next = column + 1;
  }
  ++rows_;
}

std::string TextTable::render() const {
  Words lines(rows_ + 1);
  for (const auto& column : columns_) {
    if (std::ranges::all_of(column.cells, &std::string::empty)) continue;
    Words cells{printable(column.heading)};
    cells.insert(cells.end(), column.cells.begin(), column.cells.end());
    cells.resize(lines.size());
    const auto width = std::ranges::max(cells, {}, &std::string::size).size();
    for (std::size_t row = 0; row < lines.size(); ++row) {
      const std::string gap(width - cells[row].size(), ' ');
      lines[row] += "  " + (column.align == Align::left ? cells[row] + gap : gap + cells[row]);
    }
  }
  std::string text;
  for (const auto& line : lines) text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  return text;
}

}  // namespace gpupath::report

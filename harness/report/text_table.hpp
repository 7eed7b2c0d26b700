// Columns of text, aligned for a terminal.
#pragma once

#include <string>
#include <vector>

#include "core/text.hpp"

namespace gpupath::report {

class TextTable {
 public:
  enum class Align { left, right };

  struct Cell {
    std::string heading;
    std::string text;
    Align align = Align::left;
  };

  /// Cells go under their headings, which appear in the order of their first use.
  void add_row(const std::vector<Cell>& cells);

  /// Leaves out columns that are empty throughout.
  [[nodiscard]] std::string render() const;

 private:
  struct Column {
    std::string heading;
    Align align;
    Words cells;
  };

  std::vector<Column> columns_;
  std::size_t rows_ = 0;
};

constexpr auto right = TextTable::Align::right;

}  // namespace gpupath::report

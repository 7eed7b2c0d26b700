// Text as people paste it, made plain.
#pragma once

#include <optional>

#include "base/text.hpp"

namespace gpupath::readers {

struct Line {
  std::size_t number = 0;
  /// Trimmed, and without colour codes, quoting marks and a launcher's rank tags.
  std::string text;
  Words words;
};

struct Paste {
  Paste(std::string its_file, std::string_view its_text);

  [[nodiscard]] bool has(std::string_view part) const;
  /// Throws InputError, with the file and the line first.
  [[noreturn]] void refuse(const Line& line, std::string_view message) const;

  std::string file;
  std::vector<Line> lines;
  /// If not, the last line may be cut short.
  bool ends_whole = true;
};

/// Nothing unless the whole word is a finite number that is not negative.
std::optional<double> as_number(std::string_view word);

/// The number that follows `label`, as 16 in "Width x16," after "Width x".
std::optional<double> number_after(std::string_view text, std::string_view label);

}  // namespace gpupath::readers

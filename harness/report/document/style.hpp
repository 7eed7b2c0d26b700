// What a terminal can show beyond plain text. A pipe or a file gets none of it.
#pragma once

#include <optional>

#include "base/environment.hpp"

namespace gpupath::report {

struct Style {
  /// Bars and heat maps.
  bool graphics = false;
  bool colour = false;
  bool unicode = false;
  /// The most columns of a line, but for a command. Without it, nothing is folded or left out.
  std::optional<std::size_t> width = {};
};

constexpr std::size_t summary_width = 100;

Style style_for(bool is_terminal, const Environment& environment);

/// `share`, here and below, is from 0 to 1.
std::string draw_bar(double share, Style style);

/// On a colour-blind safe background, or without colour, beside a mark of that weight.
std::string draw_heat(const std::string& text, double share, Style style);

}  // namespace gpupath::report

#include "report/document/style.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/names.hpp"

namespace gpupath::report {

Style style_for(bool is_terminal, const Environment& environment) {
  if (!is_terminal || lookup(environment, "TERM") == "dumb") return {};
  std::string locale;
  for (const auto* name : {"LC_ALL", "LC_CTYPE", "LANG"}) {
    if (locale.empty()) locale = lowercase(lookup(environment, name).value_or(""));
  }
  return {true, lookup(environment, "NO_COLOR").value_or("").empty(),
          contains(locale, "utf-8") || contains(locale, "utf8")};
}

std::string draw_bar(double share, Style style) {
  constexpr long width = 8;
  constexpr auto eighths = in_order(" ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█");
  std::string bar;
  for (long left = std::lround(share * width * 8), cell = 0; cell < width; ++cell, left -= 8) {
    const auto filled = static_cast<std::size_t>(std::clamp(left, 0L, 8L));
    bar += style.unicode ? eighths.at(filled) : filled >= 4 ? "#" : " ";
  }
  return bar;
}

std::string draw_heat(const std::string& text, double share, Style style) {
  if (!style.colour) {
    const auto marks = style.unicode ? in_order("░", "▒", "▓", "█") : in_order(".", "-", "+", "#");
    const std::size_t level = share > 0.9 ? 3 : share > 0.75 ? 2 : share > 0.5 ? 1 : 0;
    return text + std::string(marks.at(level));
  }
  // The nearest of the 256 colours to viridis.
  constexpr std::array backgrounds{53, 54, 60, 24, 30, 36, 72, 77, 149, 226};
  const auto level = std::min(backgrounds.size() - 1,
                              static_cast<std::size_t>(std::max(0.0, share) * backgrounds.size()));
  return fmt::format("\x1b[38;5;{};48;5;{}m{} \x1b[0m", level < 5 ? 231 : 16, backgrounds.at(level),
                     text);
}

}  // namespace gpupath::report

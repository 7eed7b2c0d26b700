#include <algorithm>
#include <cmath>

#include "report/document/document.hpp"

namespace gpupath::report {
namespace {

struct TextWriter {
  std::ostream& out;
  Style style;

  void operator()(const Title& title) const { out << printable(title.text) << '\n'; }
  void operator()(const Chapter& chapter) const {
    out << "\n== " << printable(chapter.text) << '\n';
  }
  void operator()(const Heading& heading) const {
    out << '\n' << printable(heading.text) << (heading.text.empty() ? "" : "\n");
  }
  void operator()(const Paragraph& paragraph) const { out << printable(paragraph.text) << '\n'; }
  void operator()(const Item& item) const {
    out << "  " << printable(item.text) << '\n';
    (*this)(Code{item.details});
  }
  void operator()(const Code& code) const {
    for (const auto& line : code.lines) out << "    " << printable(line) << '\n';
  }
  void operator()(const TextTable& table) const { out << table.render(style); }

  void operator()(const HeatMap& whole) const {
    constexpr std::size_t most_rows = 32;
    if (!style.graphics) return;
    const auto map = whole.coarser((whole.names.size() + most_rows - 1) / most_rows);
    const auto merit = [&](float value) {
      return !(value > 0) ? 0.0 : map.lower_is_better ? 1.0 / value : double{value};
    };
    const double best = merit(std::ranges::max(whole.values, {}, merit));
    for (std::size_t row = 0; row < map.names.size(); ++row) {
      out << "  ";
      for (const float value :
           std::span(map.values).subspan(row * map.names.size(), map.names.size()))
        out << (std::isnan(value)          ? " "
                : value == HeatMap::failed ? "X"
                                           : draw_heat("", merit(value) / best, style));
      out << "  " << printable(map.names[row]) << '\n';
    }
  }

  void operator()(const Chart& /*chart*/) const {}
  void operator()(const Branch& /*drawing*/) const {}
};

}  // namespace

void write_text(std::ostream& out, const Document& document, Style style) {
  for (const auto& block : document.blocks) std::visit(TextWriter{out, style}, block);
}

}  // namespace gpupath::report

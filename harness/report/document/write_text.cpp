#include <algorithm>
#include <cmath>

#include "report/document/document.hpp"

namespace gpupath::report {
namespace {

struct TextWriter {
  std::ostream& out;
  Style style;

  /// Folded between words, with later lines indented by `hanging` more.
  void write(std::string_view text, std::size_t indent, std::size_t hanging) const {
    std::string line(indent, ' ');
    bool is_empty = true;
    for (const auto& word : split(printable(text), ' ')) {
      if (!is_empty && style.width && line.size() + 1 + word.size() > *style.width) {
        out << line.substr(0, line.find_last_not_of(' ') + 1) << '\n';
        line.assign(indent + hanging, ' ');
        is_empty = true;
        if (word.empty()) continue;
      }
      line += (is_empty ? "" : " ") + word;
      is_empty = false;
    }
    out << line << '\n';
  }

  void operator()(const Title& title) const { write(title.text, 0, 2); }
  void operator()(const Headline& headline) const { out << printable(headline.text) << '\n'; }
  void operator()(const Chapter& chapter) const {
    out << "\n== " << printable(chapter.text) << '\n';
  }
  void operator()(const Heading& heading) const {
    out << '\n';
    if (!heading.text.empty()) write(heading.text, 0, 0);
  }
  void operator()(const Paragraph& paragraph) const { write(paragraph.text, 0, 2); }
  void operator()(const Item& item) const {
    write(item.text, 2, 2);
    for (const auto& line : item.details) write(line, 4, 0);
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

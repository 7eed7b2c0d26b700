#include <algorithm>
#include <cctype>

#include "report/document/document.hpp"

namespace gpupath::report {
namespace {

/// So that it stays text in CommonMark, and in GitHub's tables.
std::string as_markdown(std::string_view raw) {
  const auto text = printable(trim(raw));
  const auto is_letter = [&](std::size_t at) {
    return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
  };
  const auto after_digits = text.find_first_not_of("0123456789");
  std::string escaped;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto letter = std::string_view(text).substr(i, 1);
    const bool opens_block = i == 0
                                 ? contains(">+-=", letter)
                                 : i == after_digits && contains(".)", letter) && !is_letter(i + 1);
    const bool emphasises = letter == "_" && !(is_letter(i - 1) && is_letter(i + 1));
    if (opens_block || emphasises || contains("\\`*[]<|#~&$", letter)) escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

struct MarkdownWriter {
  std::ostream& out;
  bool follows_item;

  void operator()(const Title& title) const { out << "# " << as_markdown(title.text) << '\n'; }
  void operator()(const Headline& headline) const {
    out << "\n**" << as_markdown(headline.text) << "**\n";
  }
  void operator()(const Chapter& chapter) const {
    out << "\n## " << as_markdown(chapter.text) << '\n';
  }
  void operator()(const Heading& heading) const {
    if (!heading.text.empty()) out << "\n### " << as_markdown(heading.text) << '\n';
  }
  void operator()(const Paragraph& paragraph) const {
    out << '\n' << as_markdown(paragraph.text) << '\n';
  }
  void operator()(const Item& item) const {
    out << (follows_item ? "- " : "\n- ") << as_markdown(item.text) << '\n';
    for (const auto& line : item.details) out << "  - " << as_markdown(line) << '\n';
  }
  void operator()(const Code& code) const {
    Words lines;
    for (const auto& line : code.lines) lines.push_back(printable(line));
    const auto text = join(lines, "\n");
    std::string fence = "```";
    while (contains(text, fence)) fence += fence;
    out << '\n' << fence << '\n' << text << '\n' << fence << '\n';
  }
  void operator()(const TextTable& table) const {
    Words lines(table.rows() + 2, "|");
    for (const auto& column : table.columns()) {
      lines[0] += " " + as_markdown(column.heading) + " |";
      lines[1] += column.align == right ? "--:|" : "---|";
      for (std::size_t row = 0; row < table.rows(); ++row)
        lines[row + 2] += " " + as_markdown(column.cells[row].text) + " |";
    }
    out << '\n' << join(lines, "\n") << '\n';
  }

  void operator()(const HeatMap& /*map*/) const {}
  void operator()(const Chart& /*chart*/) const {}
  void operator()(const Branch& /*drawing*/) const {}
};

}  // namespace

void write_markdown(std::ostream& out, const Document& document) {
  bool follows_item = false;
  for (const auto& block : document.blocks) {
    std::visit(MarkdownWriter{out, follows_item}, block);
    follows_item = std::holds_alternative<Item>(block);
  }
}

}  // namespace gpupath::report

#include "readers/paste.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "base/errors.hpp"

namespace gpupath::readers {
namespace {

std::string without_decoration(std::string_view line) {
  std::string plain;
  while (!line.empty()) {
    if (line.starts_with("\x1b[")) {
      line.remove_prefix(std::min(line.size() - 1, line.find_first_not_of("0123456789;?", 2)) + 1);
    } else if (line.starts_with("[4m") || line.starts_with("[0m")) {
      line.remove_prefix(3);  // nvidia-smi's underline, once a terminal has eaten its escape.
    } else {
      const bool no_break_space = line.starts_with("\xc2\xa0");
      plain += no_break_space || line.front() == '\t' ? ' ' : line.front();
      line.remove_prefix(no_break_space ? 2 : 1);
    }
  }
  return plain;
}

/// "> ", mpirun's "[1,0]<stdout>:", and srun's "0: ".
std::string_view without_tags(std::string_view line) {
  for (line = trim(line); line.starts_with('>');) line = trim(line.substr(1));
  if (const auto tag = line.find("]<stdout>:"); tag != std::string_view::npos)
    line.remove_prefix(tag + 10);
  const auto digits = line.find_first_not_of("0123456789");
  if (digits > 0 && digits != std::string_view::npos &&
      (line.substr(digits).starts_with(": ") || line.substr(digits) == ":"))
    line.remove_prefix(digits + 1);
  return trim(line);
}

}  // namespace

Paste::Paste(std::string its_file, std::string_view its_text)
    : file(std::move(its_file)), ends_whole(its_text.ends_with('\n')) {
  std::size_t number = 0;
  for (const auto& raw : split(its_text, '\n')) {
    Line line{++number, std::string(without_tags(without_decoration(raw))), {}};
    line.words = split(line.text, ' ');
    std::erase(line.words, "");
    if (!line.words.empty()) lines.push_back(std::move(line));
  }
}

bool Paste::has(std::string_view part) const {
  return std::ranges::any_of(lines, [&](const Line& line) { return contains(line.text, part); });
}

void Paste::refuse(const Line& line, std::string_view message) const {
  throw InputError(fmt::format("{}:{}: {}", printable(file), line.number, message));
}

std::optional<double> as_number(std::string_view word) {
  double value = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  if (error != std::errc{} || end != word.data() + word.size() || !(value >= 0 && value < 1e15))
    return std::nullopt;
  return value;
}

std::optional<double> number_after(std::string_view text, std::string_view label) {
  const auto at = text.find(label);
  if (at == std::string_view::npos) return std::nullopt;
  text = trim(text.substr(at + label.size()));
  const auto value = as_number(text.substr(0, text.find_first_not_of("0123456789.")));
  return value < 1e9 ? value : std::nullopt;
}

}  // namespace gpupath::readers

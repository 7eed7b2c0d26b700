#include "run/progress.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"

namespace gpupath::run {

void Progress::starting(const std::string& what, Seconds elapsed) {
  std::string left;
  if (done_ > 0 && done_ < total_) {
    const auto seconds = static_cast<long>(elapsed.count() * static_cast<double>(total_ - done_) /
                                           static_cast<double>(done_)) +
                         1;
    left = fmt::format(", {}:{:02} left", seconds / 60, seconds % 60);
  }
  // Retests and the later rounds of a search are not planned.
  const auto status =
      done_ < total_ ? fmt::format("{}/{}{}", done_, total_, left) : fmt::format("{} done", done_);
  if (!width_) {
    constexpr Seconds between_lines{5};
    if (last_line_ && elapsed - *last_line_ < between_lines) return;
    last_line_ = elapsed;
    say(fmt::format("[{}] {}", status, what));
    return;
  }
  constexpr std::size_t length = 24;
  const std::string filled(length * std::min(done_, total_) / std::max<std::size_t>(total_, 1),
                           '#');
  const auto line = fmt::format("[{:.<{}}] {}  {}", filled, length, status, printable(what));
  // A line that wraps cannot be redrawn.
  out_ << '\r' << line.substr(0, *width_ - 1) << "\x1b[K" << std::flush;
  bar_shown_ = true;
}

void Progress::say(const std::string& line) {
  clear();
  out_ << printable(line) << '\n' << std::flush;
}

void Progress::clear() {
  if (bar_shown_) out_ << "\r\x1b[K" << std::flush;
  bar_shown_ = false;
}

}  // namespace gpupath::run

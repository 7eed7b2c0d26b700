// What this process's own output can show.
#pragma once

#include <sys/ioctl.h>
#include <unistd.h>

#include "report/document/style.hpp"

namespace gpupath::cli {

/// With `full`, lines are as long as they need to be.
inline report::Style output_style(bool full = false) {
  auto style = report::style_for(::isatty(STDOUT_FILENO) != 0, process_environment());
  if (!full) style.width = report::summary_width;
  return style;
}

/// Of standard error, if that is a terminal.
inline std::optional<std::size_t> terminal_width() {
  if (::isatty(STDERR_FILENO) == 0 || lookup(process_environment(), "TERM") == "dumb")
    return std::nullopt;
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace gpupath::cli

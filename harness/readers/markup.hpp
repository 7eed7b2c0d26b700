// What terminals, forums and loggers add to one line.
#pragma once

#include <string>
#include <string_view>

namespace gpupath::readers {

/// Without colour codes, bold marks and HTML's entities; with blanks for tabs, and "3: " for the
/// tag of mpirun's rank 3.
std::string without_decoration(std::string_view line);

/// Without quoting marks, bullets, arrows and '#' before it, and arrows after it.
std::string_view without_markup(std::string_view line);

/// Without the time, level and source that a logger or kubectl put first. `host` is set if they
/// name one.
std::string_view without_log_prefix(std::string_view line, std::string& host);

}  // namespace gpupath::readers

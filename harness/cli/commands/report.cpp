#include <fmt/format.h>

#include <fstream>
#include <iostream>
#include <sstream>

#include "cli/commands/commands.hpp"
#include "cli/sides.hpp"
#include "report/formats/run_report.hpp"

namespace gpupath::cli {
namespace {

/// A slip such as `-o results/run.json` must not cost a run.
void require_replaceable(const std::filesystem::path& path) {
  std::error_code error;
  if (!is_regular_file(path, error) || file_size(path, error) == 0) return;
  std::string start(512, '\0');
  std::ifstream(path).read(start.data(), std::ssize(start));
  if (!contains(start, R"(<meta name="generator" content="gpupath">)"))
    throw InputError(
        fmt::format("{} exists and is not a gpupath report; choose another name with -o",
                    quote(path.string())));
}

}  // namespace

ExitStatus execute(const ReportOptions& options) {
  require_replaceable(options.output);
  const auto sides = read_sides(options.sides);
  std::ostringstream page;
  report::write_html(page, report::report_on(sides, {options.threshold}));
  replace_file(options.output, page.str());
  std::cerr << "The report is in " << printable(options.output.string()) << '\n';
  return ExitStatus::fine;
}

}  // namespace gpupath::cli

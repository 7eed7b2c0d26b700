#include <iostream>

#include "cli/commands.hpp"
#include "store/results_directory.hpp"

namespace gpupath::cli {

ExitStatus execute(const ShowOptions& options) {
  const auto summary = analysis::summarize(store::read_run(options.directory));
  options.format.print(std::cout, summary);
  // The table holds them itself.
  if (options.format.print != report::print_table) {
    for (const auto& warning : summary.warnings)
      std::cerr << "gpupath: warning: " << printable(warning) << '\n';
  }
  return ExitStatus::fine;
}

}  // namespace gpupath::cli

#include <iostream>

#include "cli/commands/commands.hpp"
#include "cli/terminal.hpp"
#include "store/results_directory.hpp"

namespace gpupath::cli {

ExitStatus execute(const ShowOptions& options) {
  for (const auto& warning : options.format.print(std::cout, store::read_run(options.directory),
                                                  output_style(options.full))) {
    std::cerr << "gpupath: warning: " << printable(warning) << '\n';
  }
  return ExitStatus::fine;
}

}  // namespace gpupath::cli

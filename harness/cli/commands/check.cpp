#include <iostream>
#include <limits>

#include "cli/commands/commands.hpp"
#include "report/sections/acceptance.hpp"
#include "store/results_directory.hpp"

namespace gpupath::cli {

ExitStatus execute(const CheckOptions& options) {
  const auto run = store::read_run(options.directory);
  if (!run.info.expect)
    throw InputError(quote(options.directory) +
                     " expects nothing; add 'expect' to its config, and run it again");
  const auto acceptance = analysis::judge_expectations(run);
  if (options.format == CheckFormat::junit) {
    report::print_junit(std::cout, run.info.name, acceptance);
  } else if (options.format == CheckFormat::drain) {
    report::print_drain_list(std::cout, acceptance);
    if (acceptance.unexplained > 0) std::cerr << report::describe_unexplained(acceptance) << '\n';
  } else {
    report::Document document;
    document.add(report::Title{run.info.name});
    report::add_acceptance(document, acceptance, std::numeric_limits<std::size_t>::max());
    report::write_text(std::cout, document, {});
  }
  return acceptance.count(false) > 0 ? ExitStatus::failed_case : ExitStatus::fine;
}

}  // namespace gpupath::cli

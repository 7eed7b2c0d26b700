#include <fmt/format.h>

#include <iostream>

#include "cli/commands/commands.hpp"
#include "cli/inputs.hpp"
#include "cli/learning.hpp"
#include "report/sections/verdict.hpp"
#include "store/results_directory.hpp"

namespace gpupath::cli {

ExitStatus execute(const ExpectOptions& options) {
  readers::ImportedResults here;
  if (!options.directory) here.nodes.push_back(load_node(std::nullopt));
  const auto summary = analysis::summarize(options.directory ? store::read_run(*options.directory)
                                                             : readers::as_run(here, std::nullopt));
  const report::Answer verdict(analysis::judge(summary));
  const auto source = options.directory ? quote(*options.directory) : "this machine";
  if (verdict.state == analysis::State::faulty)
    throw InputError(
        fmt::format("{} is faulty, so its figures would pass a bad node; 'gpupath doctor' shows "
                    "why. Learn from a good one",
                    source));
  if (options.directory && verdict.measured == 0)
    throw InputError(source + " measured nothing; learn from a run that has figures");
  if (options.directory && verdict.state != analysis::State::healthy)
    std::cerr << "gpupath: warning: " << source
              << " is not known to be good; 'gpupath check' says why\n";
  Words hosts;
  for (const auto& node : summary.info.cluster.nodes) hosts.push_back(node.name);
  std::cout << fmt::format("# Learnt from {}.{}\n# Use it with: gpupath check DIR --expect FILE\n",
                           printable(some_hosts(hosts)), report::label_of(verdict))
            << learn_expectations(summary);
  return ExitStatus::fine;
}

}  // namespace gpupath::cli

#include <algorithm>
#include <iostream>

#include "cli/commands/commands.hpp"
#include "cli/inputs.hpp"
#include "report/sections/findings.hpp"
#include "store/results_directory.hpp"

namespace gpupath::cli {

ExitStatus execute(const DoctorOptions& options) {
  const bool stored = std::ranges::any_of(options.inputs, [](const std::string& input) {
    std::error_code absent;
    return std::filesystem::is_directory(input, absent);
  });
  if (stored && (options.inputs.size() > 1 || options.topology))
    throw InputError("a results directory holds its own topology, so give it alone");
  auto imported = read_files(stored ? Words{} : options.inputs, options.topology);
  if (options.inputs.empty() && !options.topology)
    imported.nodes.push_back(load_node(std::nullopt));
  const auto summary = analysis::summarize(stored ? store::read_run(options.inputs.front())
                                                  : readers::as_run(imported, std::nullopt));
  for (const auto& warning : summary.warnings)
    std::cerr << "gpupath: warning: " << printable(warning) << '\n';

  const auto diagnosis = doctor::diagnose(summary, imported.pasted);
  (options.json ? report::print_diagnosis_json : report::print_diagnosis)(std::cout, diagnosis);
  const bool problem = std::ranges::count(diagnosis.findings, doctor::Severity::problem,
                                          &doctor::Finding::severity) > 0;
  return problem ? ExitStatus::failed_case : ExitStatus::fine;
}

}  // namespace gpupath::cli

#include <iostream>

#include "cli/commands/commands.hpp"
#include "cli/inputs.hpp"
#include "cli/installation.hpp"
#include "cli/terminal.hpp"
#include "store/results_directory.hpp"

namespace gpupath::cli {

ExitStatus execute(const ImportOptions& options) {
  auto imported = read_files(options.files, options.topology);
  if (!imported.has_figures())
    throw InputError(join(imported.notes, "\n") + (imported.notes.empty() ? "" : "\n") +
                     "these files hold no figures; 'gpupath doctor' reads the others on their own");
  auto run = readers::as_run(std::move(imported), options.memory);
  run.info.label = options.label;
  run.info.command = options.command;
  run.info.started = utc_now();
  run.info.versions = {{"gpupath", build_versions().at("gpupath")}};
  store::ResultsWriter writer(options.output, run.info);
  run.read([&](auto repeats) { writer.append(repeats.front()); });
  constexpr std::size_t most_printed = 5000;
  if (run.info.planned > most_printed) {
    for (const auto& note : run.info.preflight)
      std::cerr << "gpupath: warning: " << printable(note) << '\n';
    std::cout << fmt::format("Stored {} figures; 'gpupath show' prints them.\n", run.info.planned);
  } else {
    report::print_table(std::cout, store::read_run(writer.directory()), output_style());
  }
  return ExitStatus::fine;
}

}  // namespace gpupath::cli

#include <iostream>

#include "base/files.hpp"
#include "cli/commands/commands.hpp"
#include "cli/expected_run.hpp"
#include "cli/terminal.hpp"
#include "report/formats/verdict_formats.hpp"
#include "report/sections/findings.hpp"
#include "report/sections/verdict.hpp"
#include "store/results_directory.hpp"

namespace gpupath::cli {

ExitStatus execute(const CheckOptions& options) {
  const auto run = store::read_run(options.directory);
  const auto summary =
      options.expect
          ? summarize_against(
                run, read_expectations(
                         read_text_file(*options.expect, "file of expectations", Bytes{16U << 20U}),
                         *options.expect))
          : analysis::summarize(run);
  const auto verdict = analysis::judge(summary);
  report::Document document;
  switch (options.format) {
    case CheckFormat::table:
      report::add_verdict(document, verdict);
      report::add_expectations(document, verdict);
      report::add_unchecked(document, verdict.diagnosis);
      if (!verdict.faults.empty())
        document.blocks.insert(document.blocks.end(),
                               {report::Heading{}, report::headline_of(verdict)});
      report::write_text(std::cout, document, output_style());
      break;
    case CheckFormat::json:
      std::cout << report::json_text(report::verdict_json(verdict), 2) << '\n';
      break;
    case CheckFormat::junit: report::print_junit(std::cout, run.info.name, verdict); break;
    case CheckFormat::prometheus: report::print_prometheus(std::cout, verdict); break;
    case CheckFormat::drain:
      report::print_drain_list(std::cout, verdict);
      // An empty list is no pass.
      std::cerr << printable(report::headline_of(verdict).text) << '\n';
      break;
  }
  return verdict.state == analysis::State::healthy ? ExitStatus::fine : ExitStatus::failed_case;
}

}  // namespace gpupath::cli

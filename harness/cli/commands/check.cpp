#include "cli/commands/commands.hpp"
#include "cli/expected_run.hpp"
#include "cli/verdict_output.hpp"
#include "store/results_directory.hpp"

namespace gpupath::cli {

ExitStatus execute(const CheckOptions& options) {
  const auto run = store::read_run(options.directory);
  // A slip such as `-o DIR/run.json` must not cost a run.
  if (options.output && (options.output->filename() == "run.json" ||
                         options.output->filename() == "measurements.jsonl" ||
                         options.output->filename() == store::shared_file))
    throw InputError("-o: that is the name of a run's own file; choose another");
  const auto expected = load_expectations(options);
  const auto summary = expected ? summarize_against(run, *expected) : analysis::summarize(run);
  const report::Answer verdict(analysis::judge(summary));
  write_verdict(options, summary, verdict);
  return verdict.state == analysis::State::healthy ? ExitStatus::fine : ExitStatus::failed_case;
}

}  // namespace gpupath::cli

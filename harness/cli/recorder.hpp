// Takes a run's measurements as they come: stores them, shows progress, and ends with a summary.
#pragma once

#include "cli/inputs.hpp"
#include "core/plan.hpp"
#include "report/progress.hpp"
#include "store/results_directory.hpp"

namespace gpupath::cli {

class Recorder {
 public:
  /// Creates the results directory, and stores the plan's skipped cases.
  Recorder(const RunOptions& options, const LoadedConfig& loaded, const Plan& plan,
           const Environment& library_versions);

  [[nodiscard]] const store::ResultsWriter& writer() const { return writer_; }

  void starting(const Case& subject);
  void finished(const Measurement& measurement);

  /// Prints the summary, from what was stored.
  ExitStatus conclude();

 private:
  store::ResultsWriter writer_;
  report::Progress progress_;
  Clock::time_point began_ = Clock::now();
  std::string last_failure_;
};

}  // namespace gpupath::cli

// Takes a run's measurements as they come: stores them, shows progress, and ends with a summary.
#pragma once

#include "cli/resumption.hpp"
#include "launch/agenda.hpp"
#include "report/progress.hpp"

namespace gpupath::cli {

class Recorder {
 public:
  /// Creates the results directory or takes over that of `start`, and stores the plan's skipped
  /// cases. `known` holds the versions of MPI and UCX, the hosts, and what was found on them.
  Recorder(const RunOptions& options, Resumption& start, const Plan& plan, RunInfo known);

  [[nodiscard]] const store::ResultsWriter& writer() const { return writer_; }
  [[nodiscard]] const launch::Ledger& ledger() const { return ledger_; }
  /// Whether this process has stored a measured case.
  [[nodiscard]] bool made_progress() const { return made_progress_; }

  void starting(const launch::Batch& batch);
  void finished(Measurement measurement);
  void warn(const std::string& message);

  /// Prints the summary, from what was stored.
  ExitStatus conclude();

 private:
  void note(const Measurement& measurement);

  const Cluster& cluster_;
  store::ResultsWriter writer_;
  launch::Ledger ledger_;
  report::Progress progress_;
  Clock::time_point began_ = Clock::now();
  std::string last_failure_;
  bool any_failure_ = false;
  bool made_progress_ = false;
};

}  // namespace gpupath::cli

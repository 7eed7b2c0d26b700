// Takes a run's measurements as they come: stores them, and shows progress.
#pragma once

#include <optional>
#include <string>

#include "analysis/figures/summary.hpp"
#include "model/plan.hpp"
#include "run/progress.hpp"
#include "schedule/case_queue.hpp"
#include "store/results_directory.hpp"

namespace gpupath::run {

class Recorder {
 public:
  /// It goes on from what `stored` holds, with `retry_failed` as if that had no failures, and
  /// stores the plan's skipped cases. `terminal_width` is as for Progress.
  Recorder(store::ResultsWriter writer, const std::optional<Run>& stored, bool retry_failed,
           const Plan& plan, std::optional<std::size_t> terminal_width);

  [[nodiscard]] const store::ResultsWriter& writer() const { return writer_; }
  [[nodiscard]] const schedule::CompletedCases& completed() const { return completed_; }
  /// Of all that is stored.
  [[nodiscard]] analysis::Summary summary() const {
    return analysis::summarize(store::read_run(writer_.directory()));
  }
  /// Whether this process has stored a measured case.
  [[nodiscard]] bool made_progress() const { return made_progress_; }

  void starting(const Batch& batch);
  void finished(Measurement measurement);
  void say(const std::string& line) { progress_.say(line); }

 private:
  void note(const Measurement& measurement);

  const Cluster& cluster_;
  store::ResultsWriter writer_;
  schedule::CompletedCases completed_;
  Progress progress_;
  Clock::time_point began_ = Clock::now();
  std::string last_failure_;
  bool made_progress_ = false;
};

}  // namespace gpupath::run

// A run's measurements, with the repeats of each case combined.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/records.hpp"
#include "core/statistics.hpp"

namespace gpupath::analysis {

/// What an interval covers. Launches differ far more than the samples of one do.
enum class Coverage { samples, launches };
constexpr auto names(Coverage /*tag*/) {
  return in_order("samples", "launches");
}

/// In the case's own metric: GB/s, or microseconds.
struct Figures {
  double median = 0;
  struct Range {
    double low;
    double high;
  };
  std::optional<Range> interval;
  Coverage coverage = Coverage::samples;
  /// From total bytes and total time.
  double mean = 0;
  /// Of the single operation at the slowest 1%, and of the slowest. With several flows, these are
  /// one flow's.
  double p99 = 0;
  double worst = 0;
  std::size_t samples = 0;
  std::size_t launches = 0;
  /// `max_time` if any launch ran out of time.
  StopReason stopped_by = StopReason::precision;
  /// The smallest that a launch used.
  std::optional<unsigned> window;
  /// For flows that ran at once: each one's fraction of the bytes.
  std::vector<double> shares;
};

struct CaseResult {
  Case subject;
  /// Failed if any repeat failed.
  Status status = Status::ok;
  std::string reason = {};
  bool simulated = false;
  /// Present exactly when the status is ok.
  std::optional<Figures> figures = {};
  /// Of the first repeat that ran.
  std::vector<Placement> placements = {};
};

struct Summary {
  RunInfo info;
  /// In the order in which they were first stored.
  std::vector<CaseResult> cases;
  /// What a reader must know to trust the figures.
  Words warnings;
};

Summary summarize(const Run& run);

/// GB/s, or microseconds, of `size` bytes that took `time`.
double in_metric(Metric metric, Bytes size, Seconds time);

}  // namespace gpupath::analysis

// The figures of one case, from the timings of all its launches.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/statistics.hpp"
#include "model/records.hpp"

namespace gpupath::analysis {

/// What an interval covers. Launches differ far more than the samples of one do.
enum class Coverage { samples, launches };
constexpr auto names(Coverage /*tag*/) {
  return in_order("samples", "launches");
}

/// The times of single operations.
struct Spread {
  Seconds median{};
  Seconds p99{};
  Seconds worst{};
  std::uint64_t count = 0;
  std::uint64_t stalls = 0;
};

struct FlowFigures {
  std::string name;
  std::size_t role = 0;
  /// Its part of the median, by the bytes that it moved.
  double figure = 0;
  Spread spread = {};
  /// Of its single operations.
  Seconds mean_time{};
};

/// The flow's bandwidth, were all of its operations as slow as that one.
inline double tail_of(const FlowFigures& flow, Seconds Spread::*which) {
  return flow.spread.count > 0 ? flow.figure * std::min(1.0, flow.mean_time / flow.spread.*which)
                               : flow.figure;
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
  /// Of the logarithms of the launches' medians.
  Moments logarithms;
  /// From total bytes and total time.
  double mean = 0;
  /// Of the single operation at the slowest 1%, and of the slowest. With several flows, the
  /// sum of each one's, as the median is.
  double p99 = 0;
  double worst = 0;
  Spread spread;
  std::size_t samples = 0;
  std::size_t launches = 0;
  /// `max_time` if any launch ran out of time.
  StopReason stopped_by = StopReason::precision;
  /// The smallest that a launch used.
  std::optional<unsigned> window;
  /// Those that ran at once.
  std::vector<FlowFigures> flows;
  /// For a case with a duration: equal steps of the launch that varied most.
  std::vector<double> over_time;
};

/// The interval that another run can be held to. That of one launch's samples is none: the next
/// launch may be several times as fast.
inline std::optional<Figures::Range> interval_of_launches(const Figures& figures) {
  return figures.coverage == Coverage::launches ? figures.interval : std::nullopt;
}

/// `timings` must not be empty.
Figures figures_of(const Case& subject, const std::vector<const Timing*>& timings);

/// Whether the figure over time fell under 70% of its better steps at least twice, and for a tenth
/// of the time. One dip is as likely the host's doing as the link's.
bool is_unstable(Metric metric, const Figures& figures);

/// For each of `links_of`.
std::vector<double> figure_of_each_link(const Case& subject, const Figures& figures);

/// The sum of each participant's flows.
std::vector<double> figure_of_each(const Case& subject, const Figures& figures);

}  // namespace gpupath::analysis

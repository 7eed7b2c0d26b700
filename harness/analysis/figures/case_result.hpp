// One case, with its repeats combined.
#pragma once

#include "analysis/ceilings/ceiling.hpp"
#include "analysis/figures/conditions.hpp"
#include "analysis/figures/figures.hpp"

namespace gpupath::analysis {

/// For each GB that a side sent or received.
struct CpuCost {
  Seconds user{};
  Seconds system{};
};

/// A point in a burn-in.
struct Moment {
  /// How long the load had run before that slice.
  Seconds load{};
  /// When that slice ended, as Measurement::time.
  std::string time;
};

/// What is kept of each slice of a case in a burn-in.
struct Slice {
  unsigned number = 0;
  Moment moment;
  /// The median, and each flow's part of it. Nothing for a slice that failed.
  std::optional<double> figure;
  std::vector<double> flows = {};
  Disturbance disturbance = {};
  /// For each participant of a local case.
  std::vector<GpuState> gpu_states = {};
};

struct CaseResult {
  Case subject;
  /// Failed if any repeat failed.
  Status status = Status::ok;
  Reason reason = {};
  std::optional<Phase> lost_in = {};
  bool simulated = false;
  /// Whether an attempt that was later replaced met wrong data.
  bool once_corrupt = false;
  /// Present exactly when the status is ok.
  std::optional<Figures> figures = {};
  /// Of the first repeat that ran, with the GPU states of all merged.
  std::vector<Placement> placements = {};
  /// The mean over the repeats.
  std::optional<LoadResult> load = {};
  /// For a set of GPUs: each one's GB/s on its own with the same settings, if all were measured.
  std::vector<double> alone = {};

  /// For each link; where repeats differ, the one that comes first in the order of Path.
  std::vector<ObservedPath> paths = {};
  std::optional<CpuCost> sender_cost = {};
  std::optional<CpuCost> receiver_cost = {};
  /// Over all repeats, hosts and devices. Bytes and packets are those of the senders' hosts.
  Counts counts = {};
  /// For flows that ran at once: the part of each of `links_of`.
  std::vector<Counts> flow_counts = {};
  std::optional<Ceiling> ceiling = {};
  /// Of a burn-in, in order. Its figures are then those of the middle one by speed.
  std::vector<Slice> slices = {};
  /// Of the slice that gave it its reason.
  std::optional<Moment> failed_at = {};
  /// Of its first repeat.
  std::string time = {};
  Disturbance disturbance = {};
  /// Whether no rated case of its curve comes nearer to the ceiling. Smaller sizes may fall short.
  bool is_peak = false;
  /// Whether it was retested, and has the figures of its middle attempt.
  bool was_retested = false;

  /// The one that stands for all links; null if none was observed.
  [[nodiscard]] const ObservedPath* path() const;
};

/// Those of one flow, or of the whole case.
inline const Counts& counts_of(const CaseResult& result, std::optional<std::size_t> flow) {
  return flow && *flow < result.flow_counts.size() ? result.flow_counts[*flow] : result.counts;
}

/// It reuses the memory of `spent`.
CaseResult combine(std::span<const Measurement> repeats, Ceilings& ceilings,
                   CaseResult&& spent = {});

/// Whether the case itself went wrong, and was not merely left out or never started.
bool went_wrong(const CaseResult& result);

/// Nothing outside a burn-in.
inline std::optional<Moment> moment_of(const CaseResult& slice) {
  const auto& subject = slice.subject;
  if (subject.slice == 0) return std::nullopt;
  return Moment{subject.sampling.max_time * (subject.slice - 1), slice.time};
}

/// Of a case that has a figure and a ceiling.
inline double share_of_ceiling(const CaseResult& result) {
  return result.figures->median / result.ceiling->figure();
}

}  // namespace gpupath::analysis

// A run's measurements, with the repeats of each case combined.
#pragma once

#include "analysis/figures.hpp"

namespace gpupath::analysis {

struct CaseResult {
  Case subject;
  /// Failed if any repeat failed.
  Status status = Status::ok;
  std::string reason = {};
  bool simulated = false;
  /// Present exactly when the status is ok.
  std::optional<Figures> figures = {};
  /// Of the first repeat that ran, with the GPU states of all merged.
  std::vector<Placement> placements = {};
  /// The mean over the repeats.
  std::optional<LoadResult> load = {};
  /// For a set of GPUs: each one's GB/s on its own with the same settings, if all were measured.
  std::vector<double> alone = {};
};

struct Summary {
  RunInfo info;
  /// In the order in which they were first stored.
  std::vector<CaseResult> cases;
  /// What a reader must know to trust the figures.
  Words warnings;
};

Summary summarize(const Run& run);

}  // namespace gpupath::analysis

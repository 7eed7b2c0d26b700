// A whole run, with the repeats of each case combined.
#pragma once

#include "analysis/case_result.hpp"
#include "analysis/pair_matrix.hpp"

namespace gpupath::analysis {

struct Summary {
  RunInfo info;
  /// In the order in which they were first stored; without the measured pairs of all-pairs tests.
  std::vector<CaseResult> cases;
  /// Those, in a form that millions of them fit.
  std::vector<PairMatrix> matrices;
  /// What a reader must know to trust the figures.
  Words warnings;
};

/// `each_pair` sees, whole, every case that the summary keeps only as a cell of a matrix.
Summary summarize(const Run& run, const std::function<void(const CaseResult&)>& each_pair = {});

}  // namespace gpupath::analysis

// A whole run, with the repeats of each case combined.
#pragma once

#include "analysis/figures/case_result.hpp"
#include "analysis/figures/errors.hpp"
#include "analysis/figures/pair_matrix.hpp"

namespace gpupath::analysis {

struct Summary {
  RunInfo info;
  /// In the order in which they were first stored; without the measured pairs of all-pairs tests.
  std::vector<CaseResult> cases = {};
  /// Those, in a form that millions of them fit.
  std::vector<PairMatrix> matrices = {};
  /// And those whole, if `keeps_pairs`.
  std::vector<CaseResult> pairs = {};
  /// What a reader must know to trust the figures.
  Words warnings = {};
  /// How many measurements it holds, without retests, and whether that is all that was planned.
  std::size_t stored = 0;
  bool complete = true;
  ErrorsByLink link_errors = {};
  /// Cases that met wrong data, and passed when they were tried again.
  std::vector<Case> once_corrupt = {};
  /// Where the user wrote expectations that no case of the run comes under.
  Words unmatched = {};
  /// As the user named it; empty if the run is not stored.
  std::string directory = {};
};

inline bool keeps_pairs(const RunInfo& info) {
  constexpr std::size_t most_hosts = 32;
  return info.cluster.nodes.size() <= most_hosts;
}

/// For a format that prints, whole, the cases that a summary keeps only as cells of a matrix.
struct PairPrinter {
  /// Appends one to the text. It is called on several threads at once.
  std::function<void(const CaseResult&, std::string&)> render;
  /// Takes that text, in order.
  std::function<void(std::string_view)> print;
};

Summary summarize(const Run& run, const PairPrinter& pairs = {});

}  // namespace gpupath::analysis

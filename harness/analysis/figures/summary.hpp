// A whole run, with the repeats of each case combined.
#pragma once

#include "analysis/figures/case_result.hpp"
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
  /// Whether it holds all that was planned.
  bool complete = true;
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

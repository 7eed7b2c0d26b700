// One test between hosts, as the figures of its pairs: all pairs, single pairs, or the flows of a
// ring.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "analysis/verdict/evidence.hpp"
#include "analysis/verdict/limits.hpp"
#include "analysis/verdict/pair_blame.hpp"

namespace gpupath::analysis {

/// What a pair can be bad by. Each is weighed alone, so that a limit that all pairs miss does not
/// hide a slow host.
enum class Criterion { failure, peers, limit, path, errors, unknown };

/// Whether each of its flows is judged as a pair. In other concurrent traffic, flows share one
/// host's port by design.
inline bool has_independent_flows(const Case& subject) {
  return pattern_of(subject) == Pattern::ring || pattern_of(subject) == Pattern::bisection;
}

class PairTest {
 public:
  /// All of a run's. They refer to the evidence's summary.
  static std::vector<PairTest> all_of(const Evidence& evidence);

  [[nodiscard]] const Case& example() const { return *example_; }
  /// "bw H-H over auto at 1 MiB, rail 0".
  [[nodiscard]] std::string name() const;
  [[nodiscard]] std::span<const PairCell> cells() const {
    return matrix_ != nullptr ? matrix_->cells : cells_;
  }
  /// The case that a cell comes from; null for a measured pair of an all-pairs test.
  [[nodiscard]] const CaseResult* result_of(std::uint32_t cell) const;
  [[nodiscard]] PairEnd end_at(std::uint32_t cell, std::size_t role) const;
  [[nodiscard]] bool is_all_pairs() const { return matrix_ != nullptr; }
  [[nodiscard]] bool is_symmetric() const { return example_->messages()->two_way; }

  /// What like pairs reach; NaN if it is not compared with any.
  [[nodiscard]] double usual(const PairCell& cell) const;
  [[nodiscard]] double share(const PairCell& cell) const {
    return advantage(example_->metric, cell.figure(), usual(cell));
  }
  /// Whether a limit, a ceiling or enough like pairs stand against its figure.
  [[nodiscard]] bool is_judged(const PairCell& cell) const;
  /// The rate of small messages depends more on the CPU and its other work than on the link.
  [[nodiscard]] bool can_prove_slowness() const {
    return example_->size.count >= 1U << 16U || expects(Criterion::peers);
  }
  /// Whether the user asked for what `criterion` checks.
  [[nodiscard]] bool expects(Criterion criterion) const;

  /// Why the cell is bad; empty if it is not.
  [[nodiscard]] std::string complaint(std::uint32_t cell, Criterion criterion) const;
  /// One for each cell that `criterion` can judge; none if no cell is bad.
  [[nodiscard]] std::vector<Edge> edges(Criterion criterion) const;

 private:
  /// The pairs from hosts of one kind to hosts of one kind.
  struct Class {
    double usual = PairCell::none;
    bool has_peers = false;
  };

  void add(const Evidence& evidence, const CaseResult& result);
  void find_usual_figures(const Evidence& evidence);
  [[nodiscard]] std::optional<double> least_share() const;
  [[nodiscard]] std::size_t class_of(const PairCell& cell) const {
    return kinds_[cell.from] * kind_count_ + kinds_[cell.to];
  }

  const Case* example_ = nullptr;
  const PairMatrix* matrix_ = nullptr;
  std::vector<PairCell> cells_;
  /// By cell, or for all pairs, by its hosts.
  std::vector<const CaseResult*> results_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, const CaseResult*> unmeasured_;
  std::vector<std::size_t> kinds_;
  std::size_t kind_count_ = 0;
  std::vector<Class> classes_;
};

/// Whether a PairTest holds the case.
bool is_judged_in_pairs(const Summary& summary, const CaseResult& result);

}  // namespace gpupath::analysis

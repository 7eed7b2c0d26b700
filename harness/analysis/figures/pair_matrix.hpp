// The results of one all-pairs test on one rail.
#pragma once

#include <cmath>
#include <limits>
#include <map>

#include "analysis/figures/case_result.hpp"

namespace gpupath::analysis {

struct PairCell {
  static constexpr float none = std::numeric_limits<float>::quiet_NaN();

  /// Positions in Cluster::nodes.
  std::uint32_t from = 0;
  std::uint32_t to = 0;
  /// As it was planned, and in its last retest.
  float planned = none;
  float retested = none;
  bool failed = false;
  Path path = Path::unknown;
  /// In GB/s.
  float ceiling = none;
  std::optional<Rating> rating = {};
  /// NaN if no counter could be read.
  float errors = none;
  Disturbance disturbance = {};

  /// The pair's own: NaN if it has none.
  [[nodiscard]] float figure() const { return std::isnan(retested) ? planned : retested; }
};

/// Without its ends.
PairCell cell_of(const CaseResult& result);

/// What a host used for its end of a pair: "GPU0", and "mlx5_0:1". Each is empty if it used none,
/// or several.
struct PairEnd {
  std::string gpu;
  std::string port;
  Participant who = {};
};

PairEnd end_of(const CaseResult& result, std::size_t role);

struct PairMatrix {
  Case example;
  bool simulated = false;
  /// By `from`, then `to`.
  std::vector<PairCell> cells = {};
  /// By the host's position.
  std::map<std::uint32_t, PairEnd> ends = {};
  /// The highest of any pair, and how many pairs have each rating.
  std::optional<Ceiling> ceiling = {};
  std::map<Rating, std::size_t> verdicts = {};

  /// How many times better `figure` is than `base`.
  [[nodiscard]] double advantage(double figure, double base) const {
    return gpupath::advantage(example.metric, figure, base);
  }
};

class MatrixBuilder {
 public:
  explicit MatrixBuilder(const Cluster& cluster) : cluster_(cluster) {}

  /// Returns whether the case belongs to a matrix. It must be no retest.
  bool add(const CaseResult& result);
  void merge(const MatrixBuilder& other);
  /// Their cells also show the figures of `retests`.
  std::vector<PairMatrix> take(std::span<const CaseResult> retests);

 private:
  PairMatrix& matrix_of(const Case& subject);

  const Cluster& cluster_;
  std::vector<PairMatrix> matrices_;
  std::size_t last_ = 0;
};

struct HostFigures {
  std::uint32_t host = 0;
  /// The medians over its partners; NaN for a role that it never had.
  double sending = 0;
  double receiving = 0;
  /// The worse of the two against the typical figure: 1 is as good.
  double share = 1;
};

struct HostRanking {
  /// The median of all pairs.
  double typical = 0;
  /// The worst first.
  std::vector<HostFigures> hosts;
};

/// Nothing if no pair has a figure.
std::optional<HostRanking> rank_hosts(const PairMatrix& matrix);

}  // namespace gpupath::analysis

// Holds one figure to what the user expected of it.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "analysis/figures/pair_matrix.hpp"

namespace gpupath::analysis {

/// What limits are held against.
struct Reading {
  double figure = 0;
  /// In GB/s.
  std::optional<double> ceiling = {};
  std::optional<Rating> rating = {};
  /// The lowest and the highest of its links.
  std::array<Path, 2> paths = {};
  std::optional<std::uint64_t> errors = {};
  /// The errors in words, where their kinds are known.
  std::string trouble = {};
};

/// Each must have a figure.
Reading reading_of(const CaseResult& result);
Reading reading_of(const PairCell& cell);

struct Shortfall {
  /// `unknown` is for a limit on what could not be read.
  enum class Kind { figure, path, errors, unknown };
  Kind kind;
  std::string text;
};

/// Of all limits but `min_share_of_fleet`, which needs the other hosts.
std::vector<Shortfall> shortfalls_of(const Reading& reading, const Expectation& expected);

/// Whether the user set a figure to reach, which then counts instead of the ceiling.
inline bool has_limit(const Case& subject) {
  const auto& expected = subject.expect;
  return expected &&
         (expected->min_bandwidth || expected->min_share_of_ceiling || expected->max_latency);
}

inline std::optional<double> fleet_share_of(const Case& subject) {
  return subject.expect ? subject.expect->min_share_of_fleet : std::nullopt;
}

/// "3.10 GB/s, 25% of its ceiling of 12.3".
std::string describe_against_ceiling(const Reading& reading);

/// "3.10 GB/s, 25% of the usual 12.3".
std::string describe_against_peers(Metric metric, double figure, double usual);

constexpr const char* too_few_peers = "there are too few like hosts to compare it with";

/// Whether the case makes no sense on its hosts, or they have no NCCL, and no figure of it was
/// asked for.
inline bool is_not_needed(const RunInfo& info, const CaseResult& result) {
  const auto cause = result.reason.cause;
  return result.status == Status::skipped && !has_limit(result.subject) &&
         (cause == Cause::does_not_apply || cause == Cause::no_library ||
          (cause == Cause::no_gpu && info.expect && info.expect->gpus == 0U));
}

/// "skipped: why", of a case without a figure.
inline std::string describe_absence(const CaseResult& result) {
  return name_of(result.status) + ": " + result.reason.text;
}

/// Whether the case itself went wrong, and was not merely left out or never started.
bool went_wrong(const CaseResult& result);

/// The rule under which such a case is reported.
inline std::string failure_rule(const CaseResult& result) {
  return result.reason.cause == Cause::corrupt_data ? "wrong-data" : "failed-case";
}

}  // namespace gpupath::analysis

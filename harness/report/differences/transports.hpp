// One test over several transports: which is best at each size, and how near `auto` comes.
#pragma once

#include "analysis/figures/case_result.hpp"

namespace gpupath::report {

using analysis::CaseResult;

/// How many times better the first is, in either metric.
double advantage_of(const CaseResult& first, const CaseResult& second);

/// By at least 3%, and with intervals that do not meet.
bool beats(const CaseResult& first, const CaseResult& second);

struct TransportComparison {
  /// UCX's own choice comes first, if it ran.
  Words transports;
  bool has_auto = false;
  /// For each size, ascending, at which all have a figure: a result for each transport.
  std::vector<std::vector<const CaseResult*>> rows;

  struct Lead {
    Bytes from;
    std::size_t transport = 0;
  };
  /// A transport keeps the lead until another beats it.
  [[nodiscard]] std::vector<Lead> leads() const;

  struct Shortfall {
    Bytes size;
    double share = 1;
  };
  /// Where the first transport is farthest from the best.
  [[nodiscard]] Shortfall shortfall() const;

  struct Advice {
    std::size_t transport = 0;
    std::vector<Bytes> wins = {};
    std::vector<Bytes> losses = {};
    double greatest_gain = 1;
    /// Whether its intervals cover launches. If not, the win may be chance.
    bool sure = true;
    /// By host, or under "" if all are alike: what to set, with nothing for what to unset.
    std::map<std::string, std::map<std::string, std::optional<std::string>>> settings = {};
  };
  /// The transport that beats `auto` at the most sizes.
  [[nodiscard]] std::optional<Advice> advice() const;
};

std::vector<TransportComparison> compare_transports(const std::vector<CaseResult>& cases);

}  // namespace gpupath::report

// From snapshots and results to ranked causes.
#pragma once

#include "analysis/figures/summary.hpp"
#include "model/pasted.hpp"

namespace gpupath::doctor {

enum class Severity { problem, warning, note };
constexpr auto names(Severity /*tag*/) {
  return in_order("problem", "warning", "note");
}

struct Finding {
  Severity severity = Severity::note;
  std::string subject;
  std::string evidence;
  std::string fix;
  /// How many times faster the affected transfers could be.
  std::optional<double> gain = {};
  std::string rule = {};
};

struct Unchecked {
  std::string what;
  std::string why;
  bool operator==(const Unchecked&) const = default;
};

struct Diagnosis {
  /// By severity, then by gain. What several hosts have alike is one finding.
  std::vector<Finding> findings;
  std::vector<Unchecked> unchecked;
  /// Whether any figure behind them came from a simulated GPU.
  bool simulated = false;
};

Diagnosis diagnose(const analysis::Summary& summary, const Pasted& pasted = {});

Words rule_names();

}  // namespace gpupath::doctor

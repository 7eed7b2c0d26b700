// From snapshots and results to ranked causes.
#pragma once

#include <set>

#include "analysis/figures/summary.hpp"
#include "model/pasted.hpp"

namespace gpupath::doctor {

enum class Severity { problem, warning, note };
constexpr auto names(Severity /*tag*/) {
  return in_order("problem", "warning", "note");
}

/// What a rule's findings mean for the verdict.
enum class Blame {
  /// Advice.
  none,
  /// A problem makes the host faulty.
  hardware,
  /// A problem makes the host faulty if most hosts do not have it, and is else of the set-up.
  setting,
  /// A problem or a warning leaves the host inconclusive.
  symptom,
  /// A problem is of no host.
  setup,
  fabric,
};

/// A host, and a device of it if the finding is of one.
struct Site {
  std::string host;
  std::string device;
};

struct Finding {
  Severity severity = Severity::note;
  std::string subject;
  std::string evidence;
  std::string fix;
  /// How many times faster the affected transfers could be.
  std::optional<double> gain = {};
  std::string rule = {};
  Blame blame = Blame::none;
  std::vector<Site> sites = {};
  /// Whether it is one of the verdict's reasons too.
  bool in_verdict = false;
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
  /// By `series_id`: the imported curves that a rule held against something other than a ceiling.
  std::set<std::string> judged = {};
};

Diagnosis diagnose(const analysis::Summary& summary, const Pasted& pasted = {});

void sort_findings(std::vector<Finding>& findings);

Words rule_names();

}  // namespace gpupath::doctor

// The rules that read a run's snapshots, counters and curves, and pasted text.
#pragma once

#include <set>

#include "analysis/figures/summary.hpp"
#include "analysis/findings/finding.hpp"
#include "model/pasted.hpp"

namespace gpupath::doctor {

/// What a rule's findings mean for the verdict.
enum class Bearing {
  /// Advice.
  none,
  /// A problem names a broken part, and makes the host faulty however many hosts have it.
  broken_part,
  /// A problem makes the host faulty, unless all hosts have it: they may be built that way.
  hardware,
  /// A problem makes the host faulty if most hosts do not have it, and is else of the set-up.
  setting,
  /// A problem or a warning leaves the host inconclusive.
  symptom,
  /// A problem is of no host.
  setup,
  fabric,
};

struct Diagnosis {
  /// They have no state yet. Like devices and hosts each have their own.
  std::vector<analysis::Finding> findings;
  std::vector<analysis::Unchecked> unchecked;
  /// By `series_id`: the imported curves that a rule held against something other than a ceiling.
  std::set<std::string> judged = {};
};

/// It refers to both.
Diagnosis diagnose(const analysis::Summary& summary, const Pasted& pasted);

Bearing bearing_of(analysis::Rule rule);

}  // namespace gpupath::doctor

// The whole report on one run or several: the verdict first, and how to reproduce them last.
#pragma once

#include "analysis/compare/observation.hpp"
#include "analysis/verdict/acceptance.hpp"
#include "report/document/document.hpp"

namespace gpupath::report {

struct ReportSettings {
  double threshold = 0;
  /// Charts and drawings, which only HTML can show.
  bool pictures = true;
};

/// Sides after the first are compared with it. `acceptances` has one for each run of each side.
Document report_on(std::span<const compare::Side> sides,
                   std::span<const analysis::Acceptance> acceptances, ReportSettings settings);

}  // namespace gpupath::report

// The whole report on one run or several: the verdict first, and how to reproduce them last.
#pragma once

#include "analysis/compare/observation.hpp"
#include "report/document/document.hpp"

namespace gpupath::report {

struct ReportSettings {
  std::optional<double> threshold;
  /// Charts and drawings, which only HTML can show.
  bool pictures = true;
};

/// Sides after the first are compared with it.
Document report_on(std::span<const compare::Side> sides, ReportSettings settings);

}  // namespace gpupath::report

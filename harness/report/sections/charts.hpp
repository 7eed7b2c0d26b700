// The charts of a report. The runs share them, so that their curves can be compared.
#pragma once

#include "analysis/compare/observation.hpp"
#include "report/document/document.hpp"

namespace gpupath::report {

/// By size, by the number of GPUs or flows, of single copies, and over time.
void add_charts(Document& out, std::span<const compare::Side> sides);

}  // namespace gpupath::report

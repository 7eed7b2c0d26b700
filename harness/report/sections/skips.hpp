// Cases that did not run, condensed to a line for each reason.
#pragma once

#include <string>
#include <vector>

#include "model/plan.hpp"

namespace gpupath::report {

/// "Skipped 14 cases (bw D-D, D-H; memcpy): the reason". `verb` opens each line.
Words describe_by_reason(const std::string& verb, const std::vector<SkippedCase>& cases);

}  // namespace gpupath::report

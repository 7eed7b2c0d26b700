// Expectations from a good run.
#pragma once

#include <string>

#include "analysis/figures/summary.hpp"

namespace gpupath::cli {

/// The text of a file for `check --expect`, which the run itself meets.
std::string learn_expectations(const analysis::Summary& summary);

}  // namespace gpupath::cli

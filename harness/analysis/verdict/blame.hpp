// Which hosts to drain. One slow pair does not show which end is at fault.
#pragma once

#include "analysis/verdict/acceptance.hpp"

namespace gpupath::analysis {

/// By test and host: how many of its cases with one other host passed.
using Passes = std::map<std::pair<std::string, std::string>, std::size_t>;

/// Fills in `drain` and `unexplained`.
void assign_blame(Acceptance& acceptance, const Passes& passes);

}  // namespace gpupath::analysis

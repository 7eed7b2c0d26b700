// Several runs as one, so that the hosts of all are held against each other.
#pragma once

#include "analysis/figures/summary.hpp"

namespace gpupath::compare {

/// Where a host ran a test in several, only the latest counts: the host may have been repaired, or
/// have broken, since.
analysis::Summary merge_runs(std::vector<const analysis::Summary*> runs);

}  // namespace gpupath::compare

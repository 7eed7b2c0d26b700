// The usual figure: what like parts reach when nothing is wrong with them.
#pragma once

#include "analysis/blame/trials.hpp"

namespace gpupath::analysis {

/// Sets `usual`, `has_peers` and `held_back` of each trial. The usual figure is the median of the
/// trials whose parts are not slow, apart for each two kinds of host. A round of retests has a
/// level of its own, which its controls show.
void find_usual_figures(Test& test);

}  // namespace gpupath::analysis

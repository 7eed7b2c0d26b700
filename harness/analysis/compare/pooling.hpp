// Weighs the evidence of many cases together.
#pragma once

#include <vector>

#include "analysis/compare/comparison.hpp"

namespace gpupath::compare {

/// Marks as regressions the cases that cannot tell alone, and fell together: the pairs of one host,
/// or the sizes of one curve. Returns a sentence for each such group.
Words pool_evidence(std::vector<ComparedCase>& cases, Criteria criteria);

}  // namespace gpupath::compare

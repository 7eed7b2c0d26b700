// Which slow pairs to measure again alone, since pairs that run at once may share an uplink.
#pragma once

#include <vector>

#include "model/all_pairs.hpp"

namespace gpupath::schedule {

struct MeasuredPair {
  /// The time for one byte.
  double cost;
  Link ends;
};

/// Among `ends` hosts, the slowest first.
std::vector<Link> choose_retests(std::vector<MeasuredPair> measured, std::size_t ends);

}  // namespace gpupath::schedule

// Reads the runs that `compare` and `report` are given.
#pragma once

#include "analysis/compare/observation.hpp"

namespace gpupath::cli {

/// Each argument is a run, a directory of runs, or several of those with commas between. Throws
/// InputError.
std::vector<compare::Side> read_sides(const Words& arguments);

/// Keeps the complete runs whose directory has the same name on every side. Throws InputError if
/// there are none.
void keep_common_turns(std::vector<compare::Side>& sides);

}  // namespace gpupath::cli

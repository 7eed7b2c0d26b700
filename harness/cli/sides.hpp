// Reads the runs that `compare` and `report` are given.
#pragma once

#include "analysis/compare/observation.hpp"
#include "analysis/verdict/acceptance.hpp"

namespace gpupath::cli {

/// Each argument is a run, a directory of runs, or several of those with commas between. With
/// `acceptances`, each run's expectations are judged too. Throws InputError.
std::vector<compare::Side> read_sides(const Words& arguments,
                                      std::vector<analysis::Acceptance>* acceptances = nullptr);

}  // namespace gpupath::cli

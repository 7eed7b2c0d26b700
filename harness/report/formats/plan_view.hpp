// What a run would do.
#pragma once

#include <ostream>
#include <vector>

#include "model/plan.hpp"

namespace gpupath::report {

/// `commands` holds a command line for each launch, or nothing.
void print_plan(std::ostream& out, const Plan& plan, const std::vector<Launch>& launches,
                const Words& commands, Seconds time);

}  // namespace gpupath::report

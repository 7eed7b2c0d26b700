// A node for people and for programs.
#pragma once

#include <ostream>

#include "model/hardware/node.hpp"

namespace gpupath::report {

/// A tree from NUMA nodes down to devices, then a distance matrix.
void print_topology(std::ostream& out, const Node& node);

void print_topology_json(std::ostream& out, const Node& node);

}  // namespace gpupath::report

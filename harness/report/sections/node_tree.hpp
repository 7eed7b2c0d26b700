// A node as a tree, from its NUMA nodes down to its devices.
#pragma once

#include "analysis/figures/summary.hpp"
#include "report/document/document.hpp"

namespace gpupath::report {

/// With its GPUs and RDMA NICs.
Branch tree_of(const Node& node);

/// A drawing of each of a few hosts, with their other ports too, and with the links marked that set
/// a ceiling. Hosts on which such a link falls short come first.
void add_drawings(Document& out, const analysis::Summary& summary);

}  // namespace gpupath::report

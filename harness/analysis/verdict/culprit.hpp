// Which part of a host is slow between hosts: the whole host, a port or a GPU. Only several tests
// together show that.
#pragma once

#include "analysis/findings/finding.hpp"

namespace gpupath::analysis {

/// A finding for each such part. `slow` are the tests in which the host at that position is proven
/// slow, and `all` are those of the run.
std::vector<Finding> name_culprits(const Node& node, std::uint32_t position,
                                   std::vector<evidence::BadPart> slow, std::span<const Blame> all);

}  // namespace gpupath::analysis

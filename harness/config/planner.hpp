// Expands a config's matrices into cases on a cluster.
#pragma once

#include "config/config.hpp"
#include "core/plan.hpp"

namespace gpupath::config {

/// A case that two tests both name is planned once, with the sampling of the first.
Plan make_plan(const Config& config, Cluster cluster);

}  // namespace gpupath::config

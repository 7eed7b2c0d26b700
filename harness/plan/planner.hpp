// Expands a config's matrices into cases on a cluster.
#pragma once

#include "config/config.hpp"
#include "model/plan.hpp"

namespace gpupath::plan {

/// A case that two tests both name is planned once, with the sampling of the first.
Plan make_plan(const config::Config& config, Cluster cluster);

}  // namespace gpupath::plan

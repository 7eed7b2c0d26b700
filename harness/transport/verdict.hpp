// Holds a case to the path that it asked for.
#pragma once

#include "core/records.hpp"

namespace gpupath::transport {

/// Why the case plainly cannot take its path on these hosts; empty if it may.
std::string case_obstacle(const Cluster& cluster, const Case& subject);

/// Fails a measurement that is known to have taken another path. An unknown path fails nothing.
void enforce_path(const Cluster& cluster, Measurement& measurement);

}  // namespace gpupath::transport

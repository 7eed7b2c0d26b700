// Holds a case to the path that it asked for.
#pragma once

#include "model/records.hpp"

namespace gpupath::fabric {

/// Why the case plainly cannot take its path on these hosts; empty if it may.
Reason case_obstacle(const Cluster& cluster, const Case& subject);
Reason collective_obstacle(const Cluster& cluster, const Case& subject);

/// Fails a measurement that is known to have taken another path. An unknown path fails nothing.
void enforce_path(const Cluster& cluster, Measurement& measurement);

}  // namespace gpupath::fabric

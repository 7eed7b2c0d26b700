// The first runs of format 1 say some things only in words. This is the one place that reads those.
#pragma once

#include "model/records.hpp"

namespace gpupath::store {

/// Fills in the cause, and whether a path was refuted, where they were not stored.
void complete_older_fields(Measurement& measurement);
void complete_older_fields(RunInfo& info);

}  // namespace gpupath::store

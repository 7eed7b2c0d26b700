// What in a run makes its figures mean less, or something other, than they seem to.
#pragma once

#include "core/records.hpp"

namespace gpupath::analysis {

/// Each once, from what was read back and stored.
Words warnings_about(const Run& run);

}  // namespace gpupath::analysis

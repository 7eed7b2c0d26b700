// OSU's command line.
#pragma once

#include "base/text.hpp"

namespace gpupath::cli {

/// Rewrites a drop-in's -z, whose value is optional and attached, into --percentiles.
Words with_osu_spellings(Words arguments);

}  // namespace gpupath::cli

// The parts of OSU's command line that have a syntax of their own. They throw InputError.
#pragma once

#include "cli/options.hpp"

namespace gpupath::cli {

/// Rewrites a drop-in's -z, whose value is optional and attached, into --percentiles.
Words with_osu_spellings(Words arguments);

/// "MAX", "MIN:MAX", "MIN:" or ":MAX".
void read_osu_sizes(const std::string& text, DropInOptions& options);

/// No letter, or one for each rank.
MemoryPair read_osu_buffers(const Words& letters);

}  // namespace gpupath::cli

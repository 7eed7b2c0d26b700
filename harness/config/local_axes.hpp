// Reads the keys of a test that place a local case: its GPUs, threads, NUMA side and load.
#pragma once

#include "config/config.hpp"

namespace gpupath::config {

/// Those that apply to the layout.
Words local_keys(Layout layout);

LocalAxes read_local_axes(const Value& entry, Layout layout);

}  // namespace gpupath::config

// What memcpy and peer share: a GPU moves or reads bytes, by its copy engine or by a kernel.
#pragma once

#include "engine/benchmark.hpp"

namespace gpupath::benchmarks {

/// `spec` has a name, a layout, its own axes, its copies and perhaps an obstacle. This adds the
/// axes `engine`, `streams` and `measure`, and all that follows from the copies.
engine::Benchmark copy_benchmark(BenchmarkSpec spec, Bytes usual_size);

/// "GPU3".
std::string gpu_name(const Case& subject, std::size_t role);

}  // namespace gpupath::benchmarks

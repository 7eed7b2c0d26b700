// Every benchmark that gpupath has.
#pragma once

#include <span>
#include <vector>

#include "engine/benchmark.hpp"

namespace gpupath::benchmarks {

std::span<const engine::Benchmark> all();
std::vector<BenchmarkSpec> specs();

}  // namespace gpupath::benchmarks

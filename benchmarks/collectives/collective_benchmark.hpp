// What every collective shares. Its axes and its demands follow from its declaration.
#pragma once

#include "engine/benchmark.hpp"

namespace gpupath::benchmarks {

using Part = Collective::Part;

/// The bus factor where each rank keeps its own share.
inline double all_but_one(double ranks) {
  return (ranks - 1) / ranks;
}

engine::Benchmark collective_benchmark(const std::string& name, const Collective& collective);

}  // namespace gpupath::benchmarks

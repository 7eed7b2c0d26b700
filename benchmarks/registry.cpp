#include "benchmarks/registry.hpp"

#include <array>

namespace gpupath::benchmarks {

// Each is defined in the file of its name.
engine::Benchmark bw(), bibw(), latency(), memcpy(), peer(), host_memory();

std::span<const engine::Benchmark> all() {
  static const std::array list{bw(), bibw(), latency(), memcpy(), peer(), host_memory()};
  return list;
}

std::vector<BenchmarkSpec> specs() {
  std::vector<BenchmarkSpec> list;
  for (const auto& benchmark : all()) list.push_back(benchmark.spec);
  return list;
}

}  // namespace gpupath::benchmarks

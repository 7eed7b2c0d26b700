// No rank leaves before all have entered. NCCL has none, so there it is an all-reduce of one
// element.

#include "benchmarks/collectives/collective_benchmark.hpp"

namespace gpupath::benchmarks {

engine::Benchmark barrier() {
  return collective_benchmark(
      "barrier", {.call = Call::barrier, .osu_name = "barrier", .osu_title = "Barrier"});
}

}  // namespace gpupath::benchmarks

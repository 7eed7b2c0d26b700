// Each rank ends up with its own share of the reduction.

#include "benchmarks/collectives/collective_benchmark.hpp"

namespace gpupath::benchmarks {

engine::Benchmark reduce_scatter() {
  return collective_benchmark("reduce-scatter", {.call = Call::reduce_scatter,
                                                 .input = Part::shares,
                                                 .output = Part::own_share,
                                                 .reduces = true,
                                                 .bus_factor = all_but_one,
                                                 .osu_name = "reduce_scatter",
                                                 .osu_title = "Reduce_scatter",
                                                 .nccl_tests_name = "reduce_scatter"});
}

}  // namespace gpupath::benchmarks

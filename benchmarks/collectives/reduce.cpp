// The root ends up with the reduction of all ranks' buffers.

#include "benchmarks/collectives/collective_benchmark.hpp"

namespace gpupath::benchmarks {

engine::Benchmark reduce() {
  return collective_benchmark("reduce", {.call = Call::reduce,
                                         .input = Part::whole,
                                         .output = Part::whole_on_root,
                                         .reduces = true,
                                         .osu_name = "reduce",
                                         .osu_title = "Reduce",
                                         .nccl_tests_name = "reduce"});
}

}  // namespace gpupath::benchmarks

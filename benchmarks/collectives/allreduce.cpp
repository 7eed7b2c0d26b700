// Every rank ends up with the reduction of all ranks' buffers.

#include "benchmarks/collectives/collective_benchmark.hpp"

namespace gpupath::benchmarks {

engine::Benchmark allreduce() {
  return collective_benchmark("allreduce",
                              {.call = Call::allreduce,
                               .input = Part::whole,
                               .output = Part::whole,
                               .reduces = true,
                               .bus_factor = [](double ranks) { return 2 * all_but_one(ranks); },
                               .osu_name = "allreduce",
                               .osu_title = "Allreduce",
                               .nccl_tests_name = "all_reduce"});
}

}  // namespace gpupath::benchmarks

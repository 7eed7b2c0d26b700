// Every rank ends up with the share of each.

#include "benchmarks/collectives/collective_benchmark.hpp"

namespace gpupath::benchmarks {

engine::Benchmark allgather() {
  return collective_benchmark("allgather", {.call = Call::allgather,
                                            .input = Part::own_share,
                                            .output = Part::shares,
                                            .bus_factor = all_but_one,
                                            .osu_name = "allgather",
                                            .osu_title = "Allgather",
                                            .nccl_tests_name = "all_gather"});
}

}  // namespace gpupath::benchmarks

// Each rank sends another share to every rank.

#include "benchmarks/collectives/collective_benchmark.hpp"

namespace gpupath::benchmarks {

engine::Benchmark alltoall() {
  return collective_benchmark("alltoall", {.call = Call::alltoall,
                                           .input = Part::shares,
                                           .output = Part::shares,
                                           .bus_factor = all_but_one,
                                           .osu_name = "alltoall",
                                           .osu_title = "All-to-All Personalized Exchange",
                                           .nccl_tests_name = "alltoall"});
}

}  // namespace gpupath::benchmarks

// Every rank ends up with the root's buffer.

#include "benchmarks/collectives/collective_benchmark.hpp"

namespace gpupath::benchmarks {

engine::Benchmark broadcast() {
  return collective_benchmark("broadcast", {.call = Call::broadcast,
                                            .input = Part::whole_on_root,
                                            .output = Part::whole,
                                            .osu_name = "bcast",
                                            .osu_title = "Broadcast",
                                            .nccl_tests_name = "broadcast"});
}

}  // namespace gpupath::benchmarks

// Latency by osu_latency's method: half of a blocking round trip.
#include "benchmarks/messages/message_benchmark.hpp"

namespace gpupath::benchmarks {

engine::Benchmark latency() {
  return message_benchmark(
      "latency", Metric::latency,
      {{{Payload::message, Way::forward}, {Payload::message, Way::back}}, "Latency"});
}

}  // namespace gpupath::benchmarks

// One-way bandwidth by osu_bw's method: a window of non-blocking sends, then an acknowledgement.
#include "benchmarks/messages/message_benchmark.hpp"

namespace gpupath::benchmarks {

engine::Benchmark bw() {
  return message_benchmark(
      "bw", Metric::bandwidth,
      {{{Payload::window, Way::forward}, {Payload::acknowledgement, Way::back}}, "Bandwidth"});
}

}  // namespace gpupath::benchmarks

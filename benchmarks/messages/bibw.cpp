// Two-way bandwidth by osu_bibw's method: both ranks send and receive a window at once.
#include "benchmarks/messages/message_benchmark.hpp"

namespace gpupath::benchmarks {

engine::Benchmark bibw() {
  return message_benchmark("bibw", Metric::bandwidth,
                           {{{Payload::window, Way::both}}, "Bi-Directional Bandwidth"});
}

}  // namespace gpupath::benchmarks

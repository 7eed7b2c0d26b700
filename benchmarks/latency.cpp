// Latency by osu_latency's method: half of a blocking round trip.
#include "engine/benchmark.hpp"

namespace gpupath::benchmarks {
namespace {

engine::Body prepare(engine::Workbench& bench) {
  const auto memory = bench.subject().pair->memory_of(bench.role());
  auto& peer = bench.peer();
  const auto outgoing = bench.source(memory);
  const auto incoming = bench.destination(memory, 1 - bench.role());

  const auto ping = [=, &peer](unsigned /*messages*/) {
    peer.send(outgoing);
    peer.receive(incoming);
  };
  const auto pong = [=, &peer](unsigned /*messages*/) {
    peer.receive(incoming);
    peer.send(outgoing);
  };
  if (bench.role() == 0) return {.operate = ping, .legs = 2};
  return {.operate = pong, .legs = 2};
}

Demand demand(const Case& subject, std::size_t role) {
  return Demand::of(subject.pair->memory_of(role), subject.size * 2, subject.size * 2);
}

}  // namespace

engine::Benchmark latency() {
  return {{.name = "latency",
           .axes = {quiet_axis_of<Wait>("wait")},
           .variant = osu_variant<Metric::latency>,
           .demand = demand,
           .exchange = {.two_way = true, .blocking = true}},
          prepare};
}

}  // namespace gpupath::benchmarks

// Copies between host memory and a GPU, by its copy engine.
#include "engine/benchmark.hpp"

namespace gpupath::benchmarks {
namespace {

enum class Direction { h2d, d2h };
constexpr auto names(Direction /*tag*/) {
  return in_order("h2d", "d2h");
}

enum class HostMemory { pinned, pageable };
constexpr auto names(HostMemory /*tag*/) {
  return in_order("pinned", "pageable");
}

// Each copy is timed by the host's clock through a synchronize. Events cannot time a pageable
// copy, much of which is the CPU's work.
engine::Body prepare(engine::Workbench& bench) {
  const auto& parameters = bench.subject().parameters;
  const auto direction = parse_name<Direction>("direction", parameters.at("direction"));
  const auto host_memory = parse_name<HostMemory>("host_memory", parameters.at("host_memory"));
  const auto host = host_memory == HostMemory::pinned ? MemoryKind::pinned : MemoryKind::host;
  const bool upload = direction == Direction::h2d;

  const auto from = bench.source(upload ? host : MemoryKind::device);
  const auto to = bench.destination(upload ? MemoryKind::device : host, bench.role());
  const auto start = upload ? &cuda::Stream::copy_to_device : &cuda::Stream::copy_to_host;
  auto& stream = bench.stream();
  const auto copy = [=, &stream](unsigned /*messages*/) {
    (stream.*start)(to, from);
    stream.synchronize();
  };
  return {.operate = copy};
}

Demand demand(const Case& subject) {
  return {subject.size, subject.size};
}

}  // namespace

engine::Benchmark memcpy() {
  const auto directions = all_names<Direction>();
  return {{.name = "memcpy",
           .layout = Layout::gpu_set,
           .axes = {{.name = "direction", .choices = directions, .defaults = directions},
                    {.name = "host_memory",
                     .choices = all_names<HostMemory>(),
                     .defaults = {name_of(HostMemory::pinned)}}},
           .default_sizes = {Bytes{64U << 20U}},
           .demand = demand},
          prepare};
}

}  // namespace gpupath::benchmarks

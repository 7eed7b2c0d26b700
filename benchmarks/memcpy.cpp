// Copies between host memory and each GPU of a set.
#include "benchmarks/gpu_copy.hpp"

namespace gpupath::benchmarks {
namespace {

enum class Direction { h2d, d2h, both };
constexpr auto names(Direction /*tag*/) {
  return in_order("h2d", "d2h", "both");
}

enum class HostMemory { pinned, pageable, write_combined, registered, managed };
constexpr auto names(HostMemory /*tag*/) {
  return in_order("pinned", "pageable", "write-combined", "registered", "managed");
}
constexpr std::array memory_kinds{MemoryKind::pinned, MemoryKind::host, MemoryKind::write_combined,
                                  MemoryKind::registered, MemoryKind::managed_on_host};

std::vector<CopyRoute> routes_of(const Case& subject) {
  const auto direction = choice<Direction>(subject.parameters, "direction");
  const auto memory = choice<HostMemory>(subject.parameters, "host_memory");
  std::vector<CopyRoute> routes;
  for (std::size_t role = 0; role < subject.participants.size(); ++role) {
    const CopyRoute::End host{role, memory_kinds.at(static_cast<std::size_t>(memory))};
    const CopyRoute::End gpu{role, MemoryKind::device};
    const auto name = gpu_name(subject, role);
    if (direction != Direction::d2h) routes.push_back({name + ":h2d", host, gpu, role, role});
    if (direction != Direction::h2d) routes.push_back({name + ":d2h", gpu, host, role, role});
  }
  return routes;
}

engine::Flows prepare(engine::LocalBench& bench) {
  return GpuCopy(bench.subject().parameters).flows(bench, routes_of(bench.subject()));
}

Variant variant(const Parameters& parameters) {
  return GpuCopy(parameters).variant(Bytes{64U << 20U});
}

Demand demand(const Case& subject, std::size_t role) {
  return GpuCopy(subject.parameters).demand(subject, routes_of(subject), role);
}

std::string obstacle(const Case& subject) {
  return GpuCopy(subject.parameters).obstacle(subject, routes_of(subject));
}

}  // namespace

engine::Benchmark memcpy() {
  auto axes = GpuCopy::axes();
  axes.insert(axes.begin(),
              {{.name = "direction", .choices = all_names<Direction>(), .defaults = {"h2d", "d2h"}},
               axis_of<HostMemory>("host_memory")});
  return {.spec = {"memcpy", Layout::gpu_set, axes, variant, demand, obstacle},
          .prepare_local = prepare};
}

}  // namespace gpupath::benchmarks

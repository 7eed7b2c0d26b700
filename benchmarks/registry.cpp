#include "benchmarks/registry.hpp"

#include <array>

namespace gpupath::benchmarks {

// Each is defined in the file of its name.
// NOLINTBEGIN(readability-redundant-declaration): only in a unity build.
engine::Benchmark bw(), bibw(), latency(), memcpy(), peer(), host_memory();
engine::Benchmark allreduce(), allgather(), reduce_scatter(), alltoall(), broadcast(), reduce(),
    barrier();
// NOLINTEND(readability-redundant-declaration)

std::span<const engine::Benchmark> all() {
  static const std::array list{
      bw(),        bibw(),           latency(),  memcpy(),    peer(),   host_memory(), allreduce(),
      allgather(), reduce_scatter(), alltoall(), broadcast(), reduce(), barrier()};
  return list;
}

std::vector<BenchmarkSpec> specs() {
  std::vector<BenchmarkSpec> list;
  for (const auto& benchmark : all()) list.push_back(benchmark.spec);
  return list;
}

const BenchmarkSpec* find(std::string_view name) {
  for (const auto& benchmark : all()) {
    if (benchmark.spec.name == name) return &benchmark.spec;
  }
  return nullptr;
}

std::vector<Copy> copies_of(const Case& subject) {
  const auto* const spec = find(subject.benchmark);
  return spec != nullptr && spec->copies && subject.local() ? spec->copies(subject)
                                                            : std::vector<Copy>{};
}

const Collective& collective_of(const Case& subject) {
  const auto* const spec = find(subject.benchmark);
  if (spec == nullptr || !spec->collective)
    throw InputError(quote(subject.benchmark) + " is no collective");
  return *spec->collective;
}

}  // namespace gpupath::benchmarks

// Copies between host memory and each GPU of a set.
#include "benchmarks/copies/gpu_copy.hpp"

namespace gpupath::benchmarks {
namespace {

enum class CopyDirection { h2d, d2h, both };
constexpr auto names(CopyDirection /*tag*/) {
  return in_order("h2d", "d2h", "both");
}

const std::initializer_list<std::pair<const char*, MemoryKind>> host_memories{
    {"pinned", MemoryKind::pinned},
    {"pageable", MemoryKind::host},
    {"write-combined", MemoryKind::write_combined},
    {"registered", MemoryKind::registered},
    {"managed", MemoryKind::managed_on_host}};

std::vector<Copy> host_copies(const Case& subject) {
  const auto direction = choice<CopyDirection>(subject.parameters, "direction");
  const auto memory = parse_word(
      "host_memory", lookup(subject.parameters, "host_memory").value_or("pinned"), host_memories);
  std::vector<Copy> copies;
  for (std::size_t role = 0; role < subject.participants.size(); ++role) {
    const Copy::End host{role, memory};
    const Copy::End gpu{role, MemoryKind::device};
    const auto name = gpu_name(subject, role);
    if (direction != CopyDirection::d2h) copies.push_back({name + ":h2d", host, gpu, role, role});
    if (direction != CopyDirection::h2d) copies.push_back({name + ":d2h", gpu, host, role, role});
  }
  return copies;
}

}  // namespace

engine::Benchmark memcpy() {
  const Axis direction{
      .name = "direction", .choices = all_names<CopyDirection>(), .defaults = {"h2d", "d2h"}};
  Axis memory{.name = "host_memory", .defaults = {"pinned"}};
  for (const auto& each : host_memories) memory.choices.emplace_back(each.first);
  return copy_benchmark({.name = "memcpy",
                         .layout = Layout::gpu_set,
                         .axes = {direction, memory},
                         .copies = host_copies},
                        Bytes{64U << 20U});
}

}  // namespace gpupath::benchmarks

#include "topology/binding.hpp"

#include <fmt/format.h>

#include "base/files.hpp"

namespace gpupath::topology {

void Binding::bind_cpus(const CpuList& cpus, int flags) const {
  if (!cpus.empty() && hwloc_set_cpubind(topology_.get(), make_bitmap(cpus).get(), flags) != 0) {
    throw EnvironmentError(
        fmt::format("cannot bind to CPUs {}: {}; '--bind inherit' keeps the launcher's binding",
                    format_ranges(cpus), errno_text()));
  }
}

void Binding::bind(const CpuList& cpus, std::optional<unsigned> numa) const {
  bind_cpus(cpus, HWLOC_CPUBIND_PROCESS);
  if (numa) (void)bind_thread({}, {&*numa, 1});
}

bool Binding::bind_thread(const CpuList& cpus, std::span<const unsigned> memory_nodes) const {
  bind_cpus(cpus, HWLOC_CPUBIND_THREAD);
  // Not strict: when the node is full, a strict policy kills the rank, while this one spills.
  const auto policy = memory_nodes.size() > 1 ? HWLOC_MEMBIND_INTERLEAVE : HWLOC_MEMBIND_BIND;
  return memory_nodes.empty() ||
         hwloc_set_membind(topology_.get(), make_bitmap(memory_nodes).get(), policy,
                           HWLOC_MEMBIND_THREAD | HWLOC_MEMBIND_BYNODESET) == 0;
}

void Binding::reset_memory_policy() const {
  hwloc_set_membind(topology_.get(), hwloc_topology_get_topology_nodeset(topology_.get()),
                    HWLOC_MEMBIND_DEFAULT, HWLOC_MEMBIND_THREAD | HWLOC_MEMBIND_BYNODESET);
}

CpuList Binding::cpus() const {
  const auto set = make_bitmap();
  if (hwloc_get_cpubind(topology_.get(), set.get(), HWLOC_CPUBIND_THREAD) != 0) return {};
  return indexes_of(set.get());
}

std::vector<unsigned> Binding::page_nodes(std::span<const View> areas) const {
  const auto all = make_bitmap();
  const auto one = make_bitmap();
  for (const auto& area : areas) {
    if (hwloc_get_area_memlocation(topology_.get(), area.address, area.size.count, one.get(),
                                   HWLOC_MEMBIND_BYNODESET) != 0) {
      return {};
    }
    hwloc_bitmap_or(all.get(), all.get(), one.get());
  }
  return indexes_of(all.get());
}

}  // namespace gpupath::topology

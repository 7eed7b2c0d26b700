// Owners for hwloc's objects.
#pragma once

#include <hwloc.h>

#include <memory>
#include <span>
#include <string>
#include <vector>

namespace gpupath::topology {

struct HwlocDeleter {
  void operator()(hwloc_topology* topology) const { hwloc_topology_destroy(topology); }
  void operator()(hwloc_bitmap_s* bitmap) const { hwloc_bitmap_free(bitmap); }
};

using Topology = std::unique_ptr<hwloc_topology, HwlocDeleter>;
using Bitmap = std::unique_ptr<hwloc_bitmap_s, HwlocDeleter>;

enum class Detail { cpus_and_memory, devices };

/// Both include what the cgroup forbids, so that a device keeps its true NUMA node.
Topology load_this_machine(Detail detail);
/// Throws InputError, naming the text as `source`.
Topology load_xml(const std::string& xml, const std::string& source);

Bitmap make_bitmap(std::span<const unsigned> indexes = {});
std::vector<unsigned> indexes_of(hwloc_const_bitmap_t bitmap);

/// The version of the hwloc headers in this build.
std::string hwloc_version();

}  // namespace gpupath::topology

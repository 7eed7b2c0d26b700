#include "topology/hwloc_topology.hpp"

#include <fmt/format.h>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace gpupath::topology {
namespace {

Topology prepare(Detail detail) {
  hwloc_topology_t raw = nullptr;
  if (hwloc_topology_init(&raw) != 0) throw EnvironmentError("hwloc: " + errno_text());
  Topology topology(raw);
  hwloc_topology_set_flags(raw, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
  if (detail == Detail::devices) {
    hwloc_topology_set_io_types_filter(raw, HWLOC_TYPE_FILTER_KEEP_ALL);
  }
  return topology;
}

}  // namespace

Topology load_this_machine(Detail detail) {
  auto topology = prepare(detail);
  // These plugins open GPU drivers and X displays. GPUs are found by their PCI class instead.
  for (const auto* plugin : {"cuda", "nvml", "opencl", "gl", "rsmi", "levelzero"}) {
    hwloc_topology_set_components(topology.get(), HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, plugin);
  }
  if (hwloc_topology_load(topology.get()) != 0) {
    throw EnvironmentError("hwloc cannot read this machine's topology: " + errno_text());
  }
  return topology;
}

Topology load_xml(const std::string& xml, const std::string& source) {
  auto topology = prepare(Detail::devices);
  const int size = static_cast<int>(xml.size()) + 1;
  if (hwloc_topology_set_xmlbuffer(topology.get(), xml.c_str(), size) == 0 &&
      hwloc_topology_load(topology.get()) == 0) {
    return topology;
  }
  const bool complete = xml.find("</topology>") != std::string::npos;
  if (complete && xml.find("<topology version=\"3") != std::string::npos) {
    throw InputError(fmt::format(
        "{} is in hwloc's XML format version 3, which hwloc {} cannot read; export it with "
        "'lstopo --whole-io --export-xml-flags v2 node.xml', or build with a newer hwloc",
        quote(source), hwloc_version()));
  }
  throw InputError(fmt::format(
      "{} is not a complete hwloc XML topology; make one with 'lstopo --whole-io node.xml'",
      quote(source)));
}

Bitmap make_bitmap(std::span<const unsigned> indexes) {
  Bitmap bitmap(hwloc_bitmap_alloc());
  if (!bitmap) throw std::bad_alloc();
  for (const auto index : indexes) hwloc_bitmap_set(bitmap.get(), index);
  return bitmap;
}

std::vector<unsigned> indexes_of(hwloc_const_bitmap_t bitmap) {
  std::vector<unsigned> indexes;
  if (hwloc_bitmap_weight(bitmap) < 0) return indexes;  // An infinite set names nothing.
  for (int at = hwloc_bitmap_first(bitmap); at >= 0; at = hwloc_bitmap_next(bitmap, at)) {
    indexes.push_back(static_cast<unsigned>(at));
  }
  return indexes;
}

std::string hwloc_version() {
  return HWLOC_VERSION;
}

}  // namespace gpupath::topology

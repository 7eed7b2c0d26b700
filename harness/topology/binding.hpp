// Binds this process, and reads back where it and its pages really are.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "model/hardware/node.hpp"
#include "model/memory.hpp"
#include "topology/hwloc_topology.hpp"

namespace gpupath::topology {

class Binding {
 public:
  /// Both bindings last through exec. A CPU binding that fails throws EnvironmentError. Containers
  /// often forbid a memory policy; first touch then places the pages, and `page_nodes` shows it.
  void bind(const CpuList& cpus, std::optional<unsigned> numa) const;

  /// The same for the calling thread alone, with several nodes interleaved. Empty lists change
  /// nothing. Returns whether the memory policy is in force.
  [[nodiscard]] bool bind_thread(const CpuList& cpus, std::span<const unsigned> memory_nodes) const;

  /// Back to first touch, from a policy that was inherited.
  void reset_memory_policy() const;

  /// Of the calling thread.
  [[nodiscard]] CpuList cpus() const;
  /// The NUMA nodes that hold the pages of `areas`; empty when the kernel will not say.
  [[nodiscard]] std::vector<unsigned> page_nodes(std::span<const View> areas) const;

 private:
  void bind_cpus(const CpuList& cpus, int flags) const;

  Topology topology_ = load_this_machine(Detail::cpus_and_memory);
};

}  // namespace gpupath::topology

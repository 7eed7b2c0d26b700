// RDMA writes from a port to itself, which cross the NIC and its PCIe link, and need no other host.
#pragma once

#include <functional>
#include <memory>

#include "model/hardware/node.hpp"
#include "model/memory.hpp"

namespace gpupath::fabric {

/// Throws Unsupported if it cannot be set up, and CaseError if a write fails.
class VerbsLoopback {
 public:
  /// `export_source` gives a dmabuf descriptor or -1, for memory that the NIC cannot take as it is.
  VerbsLoopback(const Nic& nic, View source, View destination,
                const std::function<int()>& export_source);
  VerbsLoopback(const VerbsLoopback&) = delete;
  VerbsLoopback& operator=(const VerbsLoopback&) = delete;
  ~VerbsLoopback();

  static constexpr unsigned most_writes = 32;
  /// Of the whole source, all in flight at once. They have arrived when it returns.
  void write(unsigned count);

 private:
  struct Resources;
  std::unique_ptr<Resources> resources_;
};

}  // namespace gpupath::fabric

// Like hosts are those whose figures in a case should be the same.
#pragma once

#include "model/case.hpp"
#include "model/hardware/node.hpp"

namespace gpupath {

/// The models of what a case uses. Like hosts have the same.
struct HostKind {
  /// Empty for a case inside a host.
  std::string nic;
  /// Empty for a case without GPUs.
  std::string gpu;
  std::string cpu;

  auto operator<=>(const HostKind&) const = default;
};

HostKind kind_of(const Node& node, const Case& subject);

}  // namespace gpupath

// The ways that bytes can travel: as a user asks for them, and as they are observed.
#pragma once

#include <string>

#include "core/environment.hpp"
#include "core/names.hpp"

namespace gpupath {

enum class RequestedPath { automatic, gdr, staged, rdma, ipc, shm, tcp };
constexpr auto names(RequestedPath /*tag*/) {
  return in_order("auto", "gdr", "staged", "rdma", "ipc", "shm", "tcp");
}

/// A named set of UCX settings.
struct Transport {
  std::string name = "auto";
  RequestedPath path = RequestedPath::automatic;
  /// The user's own variables, which override those that `path` implies.
  Environment env;
};

enum class Scope { intra_node, inter_node };
constexpr auto names(Scope /*tag*/) {
  return in_order("intra-node", "inter-node");
}

}  // namespace gpupath

// A requested path as settings for Open MPI and UCX.
#pragma once

#include <optional>
#include <string>

#include "core/case.hpp"
#include "core/node.hpp"

namespace gpupath::transport {

/// One rank of a launch, as far as its settings depend on it.
struct Endpoint {
  const Node& node;
  const Rank& rank;
  /// Whether it will hand GPU memory to MPI.
  bool holds_gpu_memory = false;
  /// See `must_send_eagerly`.
  bool sends_eagerly = false;
};

/// The variables to set before MPI_Init. From weakest to strongest: gpupath's defaults, the UCX
/// variables in `ambient`, what the path needs, and the transport's own options.
Environment settings(const Transport& transport, const Endpoint& endpoint,
                     const Environment& ambient);

/// A UCX without CUDA can take a rendezvous from GPU memory only by GDR; otherwise it logs an error
/// and hangs. Whether that is certain here, so that the sender must keep to the eager protocol.
bool must_send_eagerly(RequestedPath path, const Node& sender, const Node& receiver);

bool needs_rdma(RequestedPath path);

/// Why no NIC can reach this GPU's memory; empty if one may.
std::string gdr_obstacle(const Node& node, const Gpu& gpu);

/// Whether the path exists only inside a node.
bool is_intra_node_only(RequestedPath path);

/// Why this node plainly cannot take the path; nothing if it may.
std::optional<std::string> obstacle(RequestedPath path, Scope scope, const Node& node);

}  // namespace gpupath::transport

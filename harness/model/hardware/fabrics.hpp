// Which of a node's RDMA ports belong together, and which of those fabrics carries the job.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/hardware/node.hpp"

namespace gpupath {

/// Positions in Node::nics, ascending, with the ports that are down.
using Fabric = std::vector<unsigned>;

/// By link layer, rate and subnet, with the compute fabric first. A slow or dead port stays in the
/// fabric that it was built for, so that tests find it. Management functions are in none.
std::vector<Fabric> fabrics_of(const Node& node);

/// For TransportOptions::fabric. Empty if the node has no such fabric.
Fabric find_fabric(const Node& node, const std::optional<std::string>& name = {});

/// Without the ports that are down, or that UCX cannot drive.
Fabric working_ports(const Node& node, Fabric fabric);

/// Sets Nic::rail, so that a rail has the same number on all hosts, also on one that lost a port.
void assign_rails(std::span<Node> nodes);

struct UnusedPort {
  enum class Reason { down, no_verbs, management, link_layer, slower, far_from_gpus, subnet };
  unsigned nic = 0;
  Reason reason = Reason::down;
};

/// The NICs that are no rails of the compute fabric.
std::vector<UnusedPort> unused_ports(const Node& node);

/// For each GPU, usable or not, so that hiding one changes no other: its nearest compute NIC.
std::vector<std::optional<unsigned>> gpu_nics(const Node& node);

}  // namespace gpupath

// A node's GPUs, NVLinks and fabrics in words.
#pragma once

#include <string>

#include "model/hardware/node.hpp"
#include "report/document/document.hpp"

namespace gpupath::report {

/// "450 GB/s to a switch"; empty if it has none, or they are not known.
std::string describe_nvlinks(const Node& node, const Gpu& gpu);

/// A line for each kind of GPU, and for each fabric.
Words describe_hardware(const Node& node);

/// A line for each reason that ports are no rails.
Words describe_unused_ports(const Node& node);

/// What `describe` says of the hosts. Hosts of which it says the same stand together.
void add_by_host(Document& out, const std::string& title, const Cluster& cluster,
                 Words (*describe)(const Node&));

}  // namespace gpupath::report

#include "report/formats/topology_view.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/hardware/distance.hpp"
#include "model/hardware/fabrics.hpp"
#include "report/sections/hardware.hpp"
#include "report/sections/node_tree.hpp"

namespace gpupath::report {
namespace {

void print_children(std::ostream& out, const Branch& branch, const std::string& indent) {
  for (const auto& child : branch.children) {
    const bool last = &child == &branch.children.back();
    out << indent << (last ? "`- " : "|- ") << printable(child.name + child.details) << '\n';
    print_children(out, child, indent + (last ? "   " : "|  "));
  }
}

Words list_nvlinks(const Node& node) {
  Words lines;
  for (std::size_t i = 0; i < node.gpus.size(); ++i) {
    if (const auto links = describe_nvlinks(node, node.gpus[i]); !links.empty())
      lines.push_back(fmt::format("GPU{}: {}", i, links));
  }
  return lines;
}

std::string distance_matrix(const Node& node) {
  const auto nearest = gpu_nics(node);
  TextTable table;
  for (std::size_t i = 0; i < node.gpus.size(); ++i) {
    const auto& from = node.gpus[i].pci;
    std::vector<TextTable::Cell> row{
        {"", fmt::format("GPU{}", i)},
        {"NUMA", from.numa ? std::to_string(*from.numa) : "unknown"},
        {"nearest NIC", nearest[i] ? node.nics[*nearest[i]].name : "none"}};
    for (std::size_t j = 0; j < node.gpus.size(); ++j) {
      row.push_back({fmt::format("GPU{}", j),
                     i == j ? "X" : name_of(distance_between(from, node.gpus[j].pci))});
    }
    for (const auto& nic : node.nics)
      row.push_back({nic.name, name_of(distance_between(from, nic.pci))});
    table.add_row(row);
  }
  return table.render();
}

}  // namespace

void print_topology(std::ostream& out, const Node& node) {
  out << printable(fmt::format("{}: {}{}{}, {}", node.name, node.cpu_model,
                               node.cpu_model.empty() ? "" : ", ", counted(node.gpus.size(), "GPU"),
                               counted(node.nics.size(), "RDMA NIC")))
      << '\n';
  print_children(out, tree_of(node), "");
  Document notes;
  const Cluster alone{{node}, {}};
  add_by_host(notes, "Hardware of", alone, describe_hardware);
  add_by_host(notes, "Ports that are no rails on", alone, describe_unused_ports);
  add_by_host(notes, "NVLink, in each direction, on", alone, list_nvlinks);
  write_text(out, notes, {});
  if (node.gpus.empty()) {
    if (!node.cuda_problem.empty()) out << "\nNo GPU: " << printable(node.cuda_problem) << '\n';
    return;
  }
  out << '\n'
      << distance_matrix(node)
      << "\nPCIe distances: PIX one switch, PXB several switches, PHB a host "
         "bridge,\nNODE within a NUMA node, SYS between NUMA nodes. An idle GPU lowers its link "
         "rate.\n";
}

}  // namespace gpupath::report

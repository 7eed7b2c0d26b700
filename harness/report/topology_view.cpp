#include "report/topology_view.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/distance.hpp"
#include "report/formats.hpp"
#include "report/text_table.hpp"

namespace gpupath::report {
namespace {

struct Branch {
  std::string text;
  std::vector<Branch> children = {};

  Branch& child(const std::string& child_text) {
    const auto found = std::ranges::find(children, child_text, &Branch::text);
    return found != children.end() ? *found : children.emplace_back(Branch{child_text});
  }
};

void print_children(std::ostream& out, const Branch& branch, const std::string& indent) {
  for (const auto& child : branch.children) {
    const bool last = &child == &branch.children.back();
    out << indent << (last ? "`- " : "|- ") << printable(child.text) << '\n';
    print_children(out, child, indent + (last ? "   " : "|  "));
  }
}

std::string describe_domain(const NumaDomain& domain) {
  CpuList cpus;
  for (const auto& core : domain.cores) cpus.insert(cpus.end(), core.begin(), core.end());
  std::ranges::sort(cpus);
  return fmt::format("NUMA {}{}: {}, {}", domain.os_index,
                     domain.package ? fmt::format(" (package {})", *domain.package) : "",
                     format_capacity(domain.memory),
                     cpus.empty() ? "no CPU allowed" : "CPUs " + format_ranges(cpus));
}

/// Below the host bridge and its root port, bridges come in pairs: the two sides of a switch.
Branch& branch_for(Branch& root, const Node& node, const PciLocation& location) {
  const auto domain = std::ranges::find(node.numa, location.numa, &NumaDomain::os_index);
  auto* branch =
      &root.child(domain != node.numa.end() ? describe_domain(*domain) : "NUMA node unknown");
  for (std::size_t level = 0; level < location.bridges.size(); level += 2) {
    branch =
        &branch->child((level == 0 ? "host bridge " : "PCIe switch ") + location.bridges[level]);
  }
  return *branch;
}

std::string describe_link(const PciLocation& location) {
  if (!location.link) return location.bus_id;
  return fmt::format("{}, PCIe {:.1f} GB/s", location.bus_id, location.link->gb_per_second());
}

Branch make_tree(const Node& node) {
  Branch root;
  for (const auto& domain : node.numa) root.child(describe_domain(domain));
  for (std::size_t i = 0; i < node.gpus.size(); ++i) {
    const auto& gpu = node.gpus[i];
    auto text = fmt::format("GPU{} {} ({})", i, gpu.name, describe_link(gpu.pci));
    if (!gpu.unusable.empty()) text += ": not usable: " + gpu.unusable;
    if (is_simulated_gpu(gpu.name)) text += fmt::format(" [{}]", simulated_label);
    branch_for(root, node, gpu.pci).child(text);
  }
  for (const auto& nic : node.nics) {
    branch_for(root, node, nic.pci)
        .child(fmt::format("NIC {} ({}){}", nic.name,
                           nic.pci.bus_id.empty() ? "not on PCI" : describe_link(nic.pci),
                           nic.state == PortState::down ? ": port down" : ""));
  }
  return root;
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
  print_children(out, make_tree(node), "");
  if (node.gpus.empty()) {
    if (!node.cuda_problem.empty()) out << "\nNo GPU: " << printable(node.cuda_problem) << '\n';
    return;
  }
  out << '\n'
      << distance_matrix(node)
      << "\nPCIe distances (NVLink is not shown): PIX one switch, PXB several switches, PHB a host "
         "bridge,\nNODE within a NUMA node, SYS between NUMA nodes. An idle GPU lowers its link "
         "rate.\n";
}

}  // namespace gpupath::report

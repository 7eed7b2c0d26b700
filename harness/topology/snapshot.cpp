#include "topology/snapshot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <span>

#include "base/files.hpp"
#include "model/hardware/distance.hpp"
#include "topology/pci_names.hpp"

namespace gpupath::topology {
namespace {

constexpr unsigned nvidia = 0x10de;
constexpr unsigned amd = 0x1002;

std::string info(hwloc_obj_t object, const std::string& name) {
  const char* value =
      object != nullptr ? hwloc_obj_get_info_by_name(object, name.c_str()) : nullptr;
  return value != nullptr ? std::string(trim(value)) : "";
}

std::string bus_id(const hwloc_obj_attr_u::hwloc_pcidev_attr_s& pci) {
  return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", pci.domain, pci.bus, pci.dev, pci.func);
}

std::vector<hwloc_obj_t> objects(hwloc_topology_t topology, hwloc_obj_type_t type) {
  std::vector<hwloc_obj_t> found;
  for (hwloc_obj_t each = nullptr;
       (each = hwloc_get_next_obj_by_type(topology, type, each)) != nullptr;) {
    found.push_back(each);
  }
  return found;
}

/// The NUMA nodes with CPUs of their own. HBM, CXL and GPU memory repeat a nearer node's CPUs.
std::vector<hwloc_obj_t> cpu_domains(hwloc_topology_t topology) {
  auto nodes = objects(topology, HWLOC_OBJ_NUMANODE);
  std::ranges::sort(nodes, {}, [](hwloc_obj_t node) {
    return std::pair(hwloc_bitmap_weight(node->cpuset), node->os_index);
  });
  std::vector<hwloc_obj_t> domains;
  const auto taken = make_bitmap();
  for (auto* node : nodes) {
    if (hwloc_bitmap_isincluded(node->cpuset, taken.get()) != 0) continue;
    hwloc_bitmap_or(taken.get(), taken.get(), node->cpuset);
    domains.push_back(node);
  }
  std::ranges::sort(domains, {}, &hwloc_obj::os_index);
  return domains;
}

std::optional<unsigned> package_holding(hwloc_topology_t topology, hwloc_const_cpuset_t cpus) {
  for (auto* package : objects(topology, HWLOC_OBJ_PACKAGE)) {
    if (hwloc_bitmap_isincluded(cpus, package->cpuset) != 0) return package->logical_index;
  }
  return std::nullopt;
}

/// Pruned XML files have CPU sets but no core objects; there each CPU counts as a core.
std::vector<CpuList> cores_in(hwloc_topology_t topology, hwloc_const_cpuset_t cpus) {
  std::map<unsigned, CpuList> by_first_thread;
  for (const auto cpu : indexes_of(cpus)) {
    auto* thread = hwloc_get_pu_obj_by_os_index(topology, cpu);
    auto* core = thread != nullptr
                     ? hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_CORE, thread)
                     : nullptr;
    const auto first =
        core != nullptr ? static_cast<unsigned>(hwloc_bitmap_first(core->cpuset)) : cpu;
    by_first_thread[first].push_back(cpu);
  }
  std::vector<CpuList> cores;
  cores.reserve(by_first_thread.size());
  for (auto& entry : by_first_thread) cores.push_back(std::move(entry.second));
  return cores;
}

NumaDomain describe_domain(hwloc_topology_t topology, hwloc_obj_t node,
                           hwloc_const_cpuset_t allowed) {
  const auto cpus = make_bitmap();
  hwloc_bitmap_and(cpus.get(), node->cpuset, allowed);
  const auto* allowed_memory = hwloc_topology_get_allowed_nodeset(topology);
  return {.os_index = node->os_index,
          .package = package_holding(topology, node->cpuset),
          .memory = {node->attr->numanode.local_memory},
          .memory_allowed = hwloc_bitmap_isset(allowed_memory, node->os_index) != 0,
          .cores = cores_in(topology, cpus.get())};
}

std::string bridge_id(hwloc_obj_t bridge) {
  const auto& attributes = bridge->attr->bridge;
  if (attributes.upstream_type == HWLOC_OBJ_BRIDGE_PCI) return bus_id(attributes.upstream.pci);
  const auto& below = attributes.downstream.pci;
  return fmt::format("{:04x}:{:02x}", below.domain, below.secondary_bus);
}

PciLocation locate(hwloc_topology_t topology, hwloc_obj_t device) {
  PciLocation location;
  location.bus_id = bus_id(device->attr->pcidev);
  if (const double rate = device->attr->pcidev.linkspeed; rate > 0) {
    location.link = Bandwidth{rate * 1e9};
  }
  for (auto* above = device->parent; above->type == HWLOC_OBJ_BRIDGE; above = above->parent) {
    location.bridges.insert(location.bridges.begin(), bridge_id(above));
  }
  const auto* near = hwloc_get_non_io_ancestor_obj(topology, device)->cpuset;
  auto domains = cpu_domains(topology);
  std::erase_if(domains,
                [&](hwloc_obj_t node) { return hwloc_bitmap_intersects(node->cpuset, near) == 0; });
  // Firmware that gives no locality leaves a device near every node, which means unknown.
  if (domains.size() == 1) location.numa = domains.front()->os_index;
  location.package = package_holding(topology, near);
  return location;
}

hwloc_obj_t os_device(hwloc_obj_t device, hwloc_obj_osdev_type_t type) {
  for (auto* child = device->io_first_child; child != nullptr; child = child->next_sibling) {
    if (child->type == HWLOC_OBJ_OS_DEVICE && child->attr->osdev.type == type &&
        !is_smi_device(child->name != nullptr ? child->name : ""))
      return child;
  }
  return nullptr;
}

/// By the firmware's names. AWS calls its bare-metal instances "metal".
bool is_hypervisor(const std::string& vendor, const std::string& product) {
  const auto is_named = [&](std::string_view word) {
    return contains(vendor + " " + product, word);
  };
  return std::ranges::any_of(in_order("QEMU", "KVM", "VMware", "Xen", "OpenStack",
                                      "Virtual Machine", "Amazon EC2", "Google Compute Engine"),
                             is_named) &&
         !is_named("metal");
}

/// By class and vendor, since a compute GPU can have the class of the BMC's VGA.
bool is_gpu(hwloc_obj_t device) {
  const auto& pci = device->attr->pcidev;
  return (pci.class_id == 0x0300 || pci.class_id == 0x0302 || pci.class_id == 0x0380) &&
         (pci.vendor_id == nvidia || pci.vendor_id == amd);
}

bool is_data_direct(hwloc_obj_t device) {
  return device->attr->pcidev.vendor_id == 0x15b3 && device->attr->pcidev.device_id == 0x2100;
}

bool is_rdma_nic(hwloc_obj_t device) {
  const auto& pci = device->attr->pcidev;
  if (is_data_direct(device)) return false;
  const bool mellanox = pci.vendor_id == 0x15b3;
  const bool efa = pci.vendor_id == 0x1d0f && (pci.device_id & 0xfff0) == 0xefa0;
  const bool slingshot = pci.vendor_id == 0x17db;
  return os_device(device, HWLOC_OBJ_OSDEV_OPENFABRICS) != nullptr ||
         (pci.class_id >> 8 == 0x02 && (mellanox || efa || slingshot));
}

std::string product_of(hwloc_obj_t device) {
  const auto& pci = device->attr->pcidev;
  const auto name = info(device, "PCIDevice");
  return product_name(name.empty() ? find_pci_name(pci.vendor_id, pci.device_id) : name);
}

/// QEMU's root and switch ports, and those of AWS Nitro.
bool is_emulated(const hwloc_obj_attr_u::hwloc_pcidev_attr_s& port) {
  const auto id = static_cast<unsigned>(port.vendor_id) << 16U | port.device_id;
  return id == 0x1b36000c || id == 0x104c8232 || id == 0x104c8233 || id == 0x1d0f0200;
}

Gpu describe_gpu(hwloc_topology_t topology, hwloc_obj_t device) {
  const auto& pci = device->attr->pcidev;
  Gpu gpu;
  for (auto* child = device->io_first_child; child != nullptr && gpu.name.empty();
       child = child->next_sibling)
    gpu.name = info(child, "GPUModel");
  if (gpu.name.empty()) gpu.name = product_of(device);
  if (gpu.name.empty()) {
    gpu.name = fmt::format("{} {:04x}:{:04x}", pci.vendor_id == nvidia ? "NVIDIA" : "AMD",
                           pci.vendor_id, pci.device_id);
  }
  gpu.pci = locate(topology, device);
  if (pci.vendor_id != nvidia) gpu.unusable = "it is not a CUDA GPU";
  return gpu;
}

Nic describe_nic(hwloc_topology_t topology, hwloc_obj_t device) {
  Nic nic;
  nic.pci = locate(topology, device);
  auto* verbs = os_device(device, HWLOC_OBJ_OSDEV_OPENFABRICS);
  auto* named = verbs != nullptr ? verbs : os_device(device, HWLOC_OBJ_OSDEV_NETWORK);
  nic.name = named != nullptr && named->name != nullptr ? named->name : nic.pci.bus_id;
  nic.verbs = verbs != nullptr;
  const auto& pci = device->attr->pcidev;
  nic.model = fmt::format("{:04x}:{:04x}", pci.vendor_id, pci.device_id);
  nic.product = product_of(device);
  // EFA and Slingshot have the class of Ethernet, but are fabrics of their own.
  const bool is_efa_or_slingshot = pci.vendor_id == 0x1d0f || pci.vendor_id == 0x17db;
  if (pci.class_id == 0x0207 || pci.class_id == 0x0c06) nic.layer = LinkLayer::infiniband;
  if (pci.class_id == 0x0200 && !is_efa_or_slingshot) nic.layer = LinkLayer::ethernet;
  // The ConnectX-7 of an HGX B200 baseboard. Its sure mark, in the VPD, needs root.
  nic.management = nic.model == "15b3:1021" && pci.subvendor_id == 0x15b3 &&
                   pci.subdevice_id == 0x0087 && pci.linkspeed < 8;
  for (unsigned port = 1; nic.state != PortState::active; ++port) {
    const auto state = info(verbs, fmt::format("Port{}State", port));
    if (state.empty()) break;
    nic.state = port_state_from_verbs(state);
    if (nic.state == PortState::active) nic.port = port;
  }
  if (nic.state == PortState::active && nic.layer == LinkLayer::infiniband)
    nic.subnet = subnet_prefix(info(verbs, fmt::format("Port{}GID0", nic.port)));
  return nic;
}

/// The device and the bridges above it.
void add_functions(hwloc_obj_t device, Node& node) {
  for (auto* each = device;
       each == device ||
       (each->type == HWLOC_OBJ_BRIDGE && each->attr->bridge.upstream_type == HWLOC_OBJ_BRIDGE_PCI);
       each = each->parent) {
    const auto& pci = each == device ? each->attr->pcidev : each->attr->bridge.upstream.pci;
    if (!node.function(bus_id(pci)).bus_id.empty()) return;
    auto& function = node.pci.own().emplace_back(PciFunction{bus_id(pci)});
    function.emulated = is_emulated(pci);
    node.virtual_machine = node.virtual_machine || function.emulated;
    if (pci.linkspeed > 0 && !function.emulated) function.rate = Bandwidth{pci.linkspeed * 1e9};
  }
}

std::string nvlink_end(hwloc_obj_t object) {
  if (object->type == HWLOC_OBJ_OS_DEVICE && object->parent->type == HWLOC_OBJ_PCI_DEVICE)
    return bus_id(object->parent->attr->pcidev);
  return object->type == HWLOC_OBJ_PCI_DEVICE ? "switch" : "host";
}

/// Only a file from an hwloc with NVML has them.
void add_nvlinks(hwloc_topology_t topology, Node& node) {
  unsigned count = 1;
  hwloc_distances_s* matrix = nullptr;
  if (hwloc_distances_get_by_name(topology, "NVLinkBandwidth", &count, &matrix, 0) != 0 ||
      count == 0)
    return;
  const std::span ends(matrix->objs, matrix->nbobjs);
  for (std::size_t from = 0; from < ends.size(); ++from) {
    const auto gpu = std::ranges::find(node.gpus, nvlink_end(ends[from]),
                                       [](const Gpu& each) { return each.pci.bus_id; });
    if (gpu == node.gpus.end()) continue;
    std::map<std::string, double> rates;
    for (std::size_t to = 0; to < ends.size(); ++to) {
      const auto mb_per_second = matrix->values[from * ends.size() + to];
      if (to != from && mb_per_second > 0)
        rates[nvlink_end(ends[to])] += 1e6 * static_cast<double>(mb_per_second);
    }
    gpu->nvlinks.emplace();
    for (const auto& [peer, rate] : rates) gpu->nvlinks->push_back({peer, Bandwidth{rate}});
  }
  hwloc_distances_release(topology, matrix);
}

void add_data_direct(hwloc_topology_t topology, Node& node) {
  for (auto* device : objects(topology, HWLOC_OBJ_PCI_DEVICE)) {
    if (!is_data_direct(device)) continue;
    add_functions(device, node);
    const auto location = locate(topology, device);
    for (auto& gpu : node.gpus) {
      if (share_a_switch(gpu.pci, location)) gpu.data_direct = location;
    }
  }
}

}  // namespace

Node snapshot(const Topology& topology, hwloc_const_cpuset_t allowed) {
  auto* raw = topology.get();
  auto* root = hwloc_get_root_obj(raw);
  Node node;
  node.name = info(root, "HostName");
  node.kernel = info(root, "OSRelease");
  node.architecture = info(root, "Architecture");
  node.virtual_machine = is_hypervisor(info(root, "DMISysVendor"), info(root, "DMIProductName"));
  node.cpu_model = info(hwloc_get_obj_by_type(raw, HWLOC_OBJ_PACKAGE, 0), "CPUModel");
  for (auto* domain : cpu_domains(raw)) node.numa.push_back(describe_domain(raw, domain, allowed));
  for (auto* device : objects(raw, HWLOC_OBJ_PCI_DEVICE)) {
    if (is_gpu(device)) node.gpus.push_back(describe_gpu(raw, device));
    if (is_rdma_nic(device)) node.nics.push_back(describe_nic(raw, device));
    const auto* const network = os_device(device, HWLOC_OBJ_OSDEV_NETWORK);
    if (network != nullptr && network->name != nullptr)
      node.ports.push_back({network->name, locate(raw, device)});
    if (is_gpu(device) || is_rdma_nic(device) || network != nullptr) add_functions(device, node);
  }
  sort_by_bus_id(node.gpus.own());
  sort_by_bus_id(node.nics.own());
  add_nvlinks(raw, node);
  add_data_direct(raw, node);
  if (const auto bios = info(root, "DMIBIOSVersion"); !bios.empty()) node.system["BIOS"] = bios;
  return node;
}

Node read_topology_file(const std::filesystem::path& path) {
  const auto xml = read_text_file(path, "topology file", Bytes{64U << 20U});
  const auto topology = load_xml(std::string(trim(xml)) + "\n", path.string());
  auto node = snapshot(topology, hwloc_topology_get_allowed_cpuset(topology.get()));
  if (node.name.empty()) node.name = path.stem().string();
  return node;
}

}  // namespace gpupath::topology

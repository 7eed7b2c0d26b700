#include "topology/probe.hpp"

#include <fmt/format.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <set>

#include "gpu/monitoring.hpp"
#include "topology/available_memory.hpp"
#include "topology/data_direct.hpp"
#include "topology/snapshot.hpp"
#include "topology/sysfs.hpp"
#include "topology/system_details.hpp"

namespace gpupath::topology {
namespace {

/// Where UCX looks.
bool has_peer_memory(const std::filesystem::path& sysfs) {
  return std::ranges::any_of(in_order("kernel/mm/memory_peers/nv_mem", "module/nvidia_peermem",
                                      "module/nv_peer_mem", "module/efa_nv_peermem"),
                             [&](std::string_view path) {
                               std::error_code absent;
                               return std::filesystem::exists(sysfs / path / "version", absent);
                             });
}

/// Containers and virtual machines can hide the link or its slot from sysfs, and the driver still
/// knows them.
void add_monitored_link(Node& node, const std::string& bus_id) {
  const auto state = gpu::read_gpu_state(bus_id);
  if (!(state.pcie_generation > 0U && state.pcie_width > 0U)) return;
  auto function = std::ranges::find(node.pci, bus_id, &PciFunction::bus_id);
  if (function == node.pci.end()) function = node.pci.own().insert(function, {bus_id});
  if (state.pcie_max_generation > 0U && state.pcie_max_width > 0U)
    function->allowed = PcieLink{*state.pcie_max_generation, *state.pcie_max_width};
  if (function->trained) return;
  function->trained = PcieLink{*state.pcie_generation, *state.pcie_width};
  function->capable = function->allowed;
}

/// The driver takes its interrupts as it starts a GPU, and gives them up with the GPU's last user.
bool is_driver_warm(const Node& node, const std::filesystem::path& sysfs) {
  return !node.gpus.empty() && std::ranges::none_of(node.gpus, [&](const Gpu& gpu) {
    return entries_of(sysfs / "bus/pci/devices" / gpu.pci.bus_id / "msi_irqs").empty();
  });
}

/// Whether the driver lists just as many GPUs as the job was given. With fewer, one is missing.
bool sees_only_selected_gpus(const gpu::Inventory& inventory, const Environment& environment) {
  return std::ranges::any_of(
      in_order(gpu::selection_variables[0], "SLURM_JOB_GPUS"), [&](std::string_view name) {
        const auto list = lookup(environment, name).value_or("");
        return !list.empty() && split(list, ',').size() == inventory.devices.size();
      });
}

std::string kernel_hostname() {
  std::array<char, 256> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::optional<std::string> kubernetes_node() {
  const auto name = lookup(process_environment(), kubernetes_node_variable);
  return name != "" ? name : std::nullopt;
}

}  // namespace

void add_cuda_view(Node& node, const gpu::Inventory& inventory, const Environment& environment) {
  node.cuda_driver = inventory.driver_version;
  node.cuda_problem = inventory.problem;
  std::string absent = inventory.problem.empty() ? "CUDA does not list it" : inventory.problem;
  if (const auto mask = lookup(environment, gpu::selection_variables[0]);
      mask && inventory.driver_version) {
    const auto hint = fmt::format(" ({} is {})", gpu::selection_variables[0], quote(*mask));
    absent += hint;
    if (!node.cuda_problem.empty()) node.cuda_problem += hint;
  }
  for (auto& gpu : node.gpus) {
    if (gpu.unusable.empty()) gpu.unusable = absent;
  }
  for (const auto& device : inventory.devices) {
    auto gpu = std::ranges::find(node.gpus, device.bus_id,
                                 [](const Gpu& each) { return each.pci.bus_id; });
    if (gpu == node.gpus.end()) {
      gpu = node.gpus.own().emplace(node.gpus.end());
      gpu->pci.bus_id = device.bus_id;
      if (node.numa.size() == 1) gpu->pci.numa = node.numa.front().os_index;
    }
    gpu->name = device.name;
    gpu->memory = device.memory;
    gpu->gdr = device.gdr;
    gpu->dmabuf = device.dmabuf;
    gpu->traits = device.traits;
    gpu->unusable.clear();
  }
  sort_by_bus_id(node.gpus.own());
}

void add_software_nics(Node& node, const std::filesystem::path& sysfs) {
  std::error_code absent;
  std::set<std::filesystem::path> devices;
  for (const auto& entry :
       std::filesystem::directory_iterator(sysfs / "class/infiniband", absent)) {
    devices.insert(entry.path());
  }
  for (const auto& device : devices) {
    const auto name = device.filename().string();
    if (is_smi_device(name) || std::ranges::count(node.nics, name, &Nic::name) > 0) continue;
    Nic nic;
    nic.name = name;
    nic.verbs = true;
    if (int state = 0; std::ifstream(device / "ports/1/state") >> state) {
      nic.state = port_state_from_verbs(std::to_string(state));
    }
    node.nics.push_back(nic);
  }
}

std::vector<std::string> running_interfaces() {
  ifaddrs* list = nullptr;
  if (::getifaddrs(&list) != 0) return {};
  std::set<std::string> names;
  for (const auto* each = list; each != nullptr; each = each->ifa_next) {
    const bool has_ipv4 = each->ifa_addr != nullptr && each->ifa_addr->sa_family == AF_INET;
    if (has_ipv4 && (each->ifa_flags & IFF_RUNNING) != 0) names.insert(each->ifa_name);
  }
  ::freeifaddrs(list);
  return {names.begin(), names.end()};
}

std::string this_hostname() {
  static const auto name = kubernetes_node().value_or(kernel_hostname());
  return name;
}

std::string identity_of_boot(const std::filesystem::path& root) {
  return this_hostname() + " " + read_line(root / "proc/sys/kernel/random/boot_id").value_or("");
}

void add_kernel_view(Node& node, const std::filesystem::path& root, Seconds since) {
  node.available_memory = available_memory(root);
  add_software_nics(node, root / "sys");
  node.peer_memory = has_peer_memory(root / "sys");
  add_system_details(node, root);
  node.health.events = read_kernel_events(root, since);
  node.health.uptime = read_uptime(root);
  node.health.driver_is_warm = is_driver_warm(node, root / "sys");
}

void add_driver_view(Node& node, const std::filesystem::path& root, const gpu::Inventory& inventory,
                     const Environment& environment) {
  add_cuda_view(node, inventory, environment);
  const bool mps = std::ranges::count(inventory.devices, true, &gpu::DeviceInfo::mps) > 0;
  for (auto& gpu : node.gpus) {
    gpu::add_monitor_view(gpu, root / "sys");
    add_monitored_link(node, gpu.pci.bus_id);
    gpu.exclusive = gpu.exclusive && !mps;
    node.virtual_machine = node.virtual_machine || gpu::is_passed_through(gpu.pci.bus_id);
    node.health.gpus.push_back(gpu::read_gpu_health(gpu.pci.bus_id));
    if (auto vbios = gpu::read_vbios(gpu.pci.bus_id); !vbios.empty())
      node.system[firmware_key("GPU" + std::to_string(&gpu - node.gpus.data()))] = std::move(vbios);
    if (auto serials = gpu::read_serials(gpu.pci.bus_id); !serials.empty())
      node.serials[gpu.pci.bus_id] = std::move(serials);
  }
  if (auto version = gpu::read_driver_version(); !version.empty())
    node.system[driver_key] = std::move(version);
  node.health.hides_gpus = sees_only_selected_gpus(inventory, environment);
  // A GPU that is lost may have left the bus too.
  if (gpu::count_unreachable() > 0 && std::ranges::none_of(node.health.gpus, &GpuHealth::lost)) {
    node.gpus.push_back({"", {}, {}, "its driver cannot reach it"});
    node.health.gpus.push_back({.lost = true});
  }
  pair_data_direct(node);
}

Node probe_without_drivers(CpuLimit limit, Seconds since) {
  const auto topology = load_this_machine(Detail::devices);
  const auto allowed = make_bitmap();
  if (limit == CpuLimit::cgroup ||
      hwloc_get_cpubind(topology.get(), allowed.get(), HWLOC_CPUBIND_THREAD) != 0) {
    hwloc_bitmap_fill(allowed.get());
  }
  hwloc_bitmap_and(allowed.get(), allowed.get(), hwloc_topology_get_allowed_cpuset(topology.get()));

  auto node = snapshot(topology, allowed.get());
  node.name = this_hostname();
  if (kubernetes_node()) node.pod = kernel_hostname();
  node.identity = identity_of_boot("/");
  // The library's own word, which the headers' need not be.
  if (const auto* version =
          hwloc_obj_get_info_by_name(hwloc_get_root_obj(topology.get()), "hwlocVersion"))
    node.software["hwloc"] = version;
  node.interfaces = running_interfaces();

  // The limit does not bind root.
  if (rlimit locked{}; ::getrlimit(RLIMIT_MEMLOCK, &locked) == 0 &&
                       locked.rlim_cur != RLIM_INFINITY && ::geteuid() != 0)
    node.memlock = Bytes{locked.rlim_cur};
  const auto environment = process_environment();
  add_kernel_view(node, "/", since);
  // Slurm gives a task its address as "spine.leaf.host", or as "block.host", which names no switch.
  const auto address = split(lookup(environment, "SLURM_TOPOLOGY_ADDR").value_or(""), '.');
  if (address.size() > 1 &&
      !lookup(environment, "SLURM_TOPOLOGY_ADDR_PATTERN").value_or("").starts_with("block") &&
      address.back() == lookup(environment, "SLURMD_NODENAME"))
    node.leaf_switch = address[address.size() - 2];
  return node;
}

Node probe_this_machine(CpuLimit limit) {
  auto node = probe_without_drivers(limit, usual_recency);
  add_driver_view(node, "/", gpu::take_inventory(), process_environment());
  return node;
}

}  // namespace gpupath::topology

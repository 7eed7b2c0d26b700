// A snapshot of one machine: its cores, memory, GPUs and NICs, and where each one sits.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/environment.hpp"
#include "base/names.hpp"
#include "base/shared_list.hpp"
#include "base/units.hpp"
#include "model/hardware/gpu_traits.hpp"
#include "model/hardware/health.hpp"
#include "model/hardware/pcie.hpp"
#include "model/path.hpp"

namespace gpupath {

/// Hardware threads by OS index.
using CpuList = std::vector<unsigned>;

/// A NUMA node that has CPUs.
struct NumaDomain {
  unsigned os_index = 0;
  std::optional<unsigned> package;
  Bytes memory;
  bool memory_allowed = true;
  /// Only what this process may use.
  std::vector<CpuList> cores;
};

/// Single hardware threads, the first of every core before the second of any.
inline CpuList threads_of(const NumaDomain& domain) {
  CpuList threads;
  for (std::size_t sibling = 0, before = 1; threads.size() != before; ++sibling) {
    before = threads.size();
    for (const auto& core : domain.cores) {
      if (sibling < core.size()) threads.push_back(core[sibling]);
    }
  }
  return threads;
}

struct PciLocation {
  /// As 0000:3b:00.0; empty for a device that is not on PCI.
  std::string bus_id;
  /// From the host bridge down to the device's own port; empty when unknown.
  std::vector<std::string> bridges;
  std::optional<unsigned> numa;
  std::optional<unsigned> package;
  /// As trained at the time of the snapshot. An idle GPU lowers it.
  std::optional<Bandwidth> link;
};

/// The NVLinks from a GPU to one other end, together.
struct NvLinks {
  /// A GPU's bus id, "switch" or "host". NVLink-C2C counts as links to the host.
  std::string peer;
  /// In each direction.
  std::optional<Bandwidth> rate;
};

struct Gpu {
  std::string name;
  PciLocation pci;
  std::optional<Bytes> memory;
  /// Why gpupath cannot run on it; empty when it can.
  std::string unusable;
  /// What its driver offers a NIC: GPUDirect RDMA, and dmabuf as a way to it.
  std::optional<bool> gdr = {};
  std::optional<bool> dmabuf = {};
  /// Those that are up; nothing if that is not known.
  std::optional<std::vector<NvLinks>> nvlinks = {};
  /// Whether only one process may open it: exclusive-process mode, without MPS.
  bool exclusive = false;
  bool mig = false;
  /// The ConnectX-8 Data Direct function on its PCIe switch.
  std::optional<PciLocation> data_direct = {};
  /// From CUDA.
  std::optional<GpuTraits> traits = {};
  /// What a paste calls it, as "GPU5", since its position there means nothing.
  std::string label = {};
};

enum class PortState { active, unknown, down };
constexpr auto names(PortState /*tag*/) {
  return in_order("active", "unknown", "down");
}

enum class LinkLayer { unknown, infiniband, ethernet };
constexpr auto names(LinkLayer /*tag*/) {
  return in_order("unknown", "infiniband", "ethernet");
}

/// An IP interface with hardware of its own.
struct Interface {
  std::string name;
  PciLocation pci;
  std::optional<Bandwidth> line_rate = {};
  std::optional<unsigned> mtu = {};
  /// The fastest that it offers.
  std::optional<Bandwidth> rated = {};
};

/// A NIC that can do RDMA.
struct Nic {
  std::string name;
  PciLocation pci;
  /// Whether `name` is a verbs device, which is what UCX can drive.
  bool verbs = false;
  unsigned port = 1;
  PortState state = PortState::unknown;
  /// Its PCI vendor and device.
  std::string model = {};
  LinkLayer layer = LinkLayer::unknown;
  std::optional<Bandwidth> line_rate = {};
  /// The payload of one RDMA packet.
  std::optional<unsigned> mtu = {};
  /// The GID indexes that are RoCE v1, and v2.
  std::vector<unsigned> roce_v1_gids = {};
  std::vector<unsigned> roce_v2_gids = {};
  /// What the driver shows of PFC and of DSCP trust.
  std::string qos = {};
  /// As "ConnectX-7"; empty if no source names it.
  std::string product = {};
  /// The InfiniBand subnet prefix, once a subnet manager has set the port up.
  std::string subnet = {};
  /// The working ports of a RoCE bond, and those that it has. `line_rate` is of the former
  /// together.
  std::optional<unsigned> bond_members = {};
  std::optional<unsigned> bond_ports = {};
  /// It manages NVSwitches, or the planes of another port, and carries no data.
  bool management = false;
  /// The bus id of the function through which it reaches a GPU's PCIe link.
  std::string data_direct = {};
  /// Its position in its fabric, from `assign_rails`. It is not stored.
  std::optional<unsigned> rail = {};
  /// InfiniBand has a link, but no subnet manager has set the port up. Its state is then `down`.
  bool lacks_subnet_manager = false;
  /// The lanes of its cable that are in use.
  std::optional<unsigned> lanes = {};
  /// Its IP interface, where a paste names it.
  std::string interface = {};
  /// The index of its first partition key with full membership.
  unsigned pkey_index = 0;
  /// It has only limited keys, whose members cannot reach each other, nor themselves.
  bool limited_member = false;
};

struct Node {
  /// As the user and the launcher call it.
  std::string name;
  std::string cpu_model;
  std::string kernel;
  SharedList<NumaDomain> numa;
  /// What can be allocated without swapping or passing the cgroup's limit.
  std::optional<Bytes> available_memory;
  /// In PCI bus-id order. A GPU's position here is its number everywhere in gpupath.
  SharedList<Gpu> gpus;
  SharedList<Nic> nics;
  /// The IP interfaces that are up.
  std::vector<std::string> interfaces;
  /// The CUDA version of the driver, as "12.9".
  std::optional<std::string> cuda_driver;
  /// Why CUDA offers no GPU, when it offers none.
  std::string cuda_problem;
  /// Whether a peer-memory kernel module, the other way to GPUDirect RDMA, is loaded.
  std::optional<bool> peer_memory;
  /// The most that a process may lock; absent if there is no limit, or none is known.
  std::optional<Bytes> memlock;
  /// The versions of gpupath, MPI and UCX, and a checksum of gpupath's programs as "build".
  Environment software;
  /// Those that its Open MPI was built without.
  std::vector<Pml> missing_pmls;
  /// The GPUs, the NICs, and the bridges above them.
  SharedList<PciFunction> pci;
  SharedList<Interface> ports;
  /// BIOS, governor, C-states, drivers and firmware, as far as they can be read.
  Environment system;
  /// What each memory controller has fitted.
  std::vector<Bytes> memory_controllers;
  /// Its leaf switch, where Slurm knows the topology.
  std::string leaf_switch;
  /// As uname prints it.
  std::string architecture;
  bool virtual_machine = false;
  /// On a Kubernetes node: the pod that was probed, as the launcher calls it.
  std::string pod;
  /// Other names under which the user listed it.
  Words aliases;
  /// What tells a part from others of its model, by a GPU's bus id or a port's name: "GUID ...".
  Environment serials;
  /// Its host name and boot id, from a probe. It is not stored.
  std::string identity;
  HostHealth health;
  /// Whether a paste does not name it, so that `name` is only a file's. It is not stored.
  bool is_unnamed = false;
  /// What `fabrics_of` gives. Only a plan keeps it, whose nodes no longer change. It is not stored.
  std::optional<std::vector<std::vector<unsigned>>> fabrics;

  /// Before it is copied for many like hosts.
  void share_devices() {
    numa.share();
    gpus.share();
    nics.share();
    pci.share();
    ports.share();
  }

  [[nodiscard]] bool is_named(std::string_view word) const {
    const auto matches = [&](const std::string& own) { return lowercase(own) == lowercase(word); };
    return matches(name) || std::ranges::any_of(aliases, matches);
  }

  /// One with nothing known if it is not listed.
  [[nodiscard]] const PciFunction& function(std::string_view bus_id) const {
    static const PciFunction unknown;
    const auto found = std::ranges::find(pci, bus_id, &PciFunction::bus_id);
    return found != pci.end() ? *found : unknown;
  }
};

/// Where one rank runs.
struct Rank {
  std::size_t node = 0;
  /// Empty when it keeps the launcher's binding.
  CpuList cpus;
  /// Where its memory is bound.
  std::optional<unsigned> numa;
  /// Positions in the node's lists.
  std::optional<unsigned> gpu;
  std::optional<unsigned> nic;
  bool shares_cpus = false;

  /// Leaves CPUs and memory to the launcher.
  void unbind() {
    cpus.clear();
    numa.reset();
  }
};

/// Where its GPU is, or without one its cores.
inline PciLocation home_of(const Node& node, const Rank& rank) {
  return rank.gpu ? node.gpus.at(*rank.gpu).pci : PciLocation{{}, {}, rank.numa, {}, {}};
}

struct Cluster {
  std::vector<Node> nodes;
  std::vector<Rank> ranks;
};

/// In a pod it holds the name of the node, which gpupath then takes for the host's.
constexpr const char* kubernetes_node_variable = "GPUPATH_KUBERNETES_NODE";

/// Keys of Node::system. `device` is "GPU0" or a NIC's name.
constexpr const char* driver_key = "NVIDIA driver";

inline std::string firmware_key(const std::string& device) {
  return (device.starts_with("GPU") ? "VBIOS of " : "firmware of ") + device;
}

/// The key in Node::serials of the host itself.
constexpr const char* chassis_key = "chassis";

/// Pasted text shows only parts of a machine.
inline bool is_partial(const Node& node) {
  return node.numa.empty();
}

/// It has neither an NVIDIA device nor a driver. With a driver alone, its GPUs may have fallen off
/// the bus.
inline bool is_cpu_node(const Node& node) {
  return !is_partial(node) && node.gpus.empty() && !node.cuda_driver &&
         !node.cuda_problem.empty() && !node.system.contains(driver_key);
}

/// "GPU3"; or in a paste that does not show that number, "GPU 0000:3b:00.0".
inline std::string name_of_gpu(const Node& node, std::size_t position) {
  if (is_partial(node) && position < node.gpus.size()) {
    const auto& gpu = node.gpus[position];
    if (!gpu.label.empty()) return gpu.label;
    if (!gpu.pci.bus_id.empty()) return "GPU " + gpu.pci.bus_id;
  }
  return "GPU" + std::to_string(position);
}

/// AWS's NIC, which has no reliable connections, and is driven through libfabric.
inline bool is_efa(const Nic& nic) {
  return nic.model.starts_with("1d0f:efa");
}

inline bool runs_on_kubernetes(const Cluster& cluster) {
  return !cluster.nodes.empty() && !cluster.nodes.front().pod.empty();
}

/// RDMA locks every buffer that it sends.
inline bool has_low_memlock(const Node& node) {
  constexpr Bytes enough{1U << 30U};
  return node.memlock && *node.memlock < enough &&
         (is_partial(node) || std::ranges::any_of(node.nics, &Nic::verbs));
}

/// Whether its traffic to the host bypasses its PCIe link, as on Grace and POWER.
bool has_nvlink_to_host(const Node& node, const Gpu& gpu);

/// The functions of one card share all of their bus id but the last part.
inline std::string card_of(const PciLocation& pci) {
  return pci.bus_id.substr(0, pci.bus_id.rfind('.'));
}

/// As UCX names it: "mlx5_0:1".
inline std::string port_name(const Nic& nic) {
  return nic.name + ":" + std::to_string(nic.port);
}

inline bool is_simulated_gpu(std::string_view device_name) {
  return lowercase(device_name).find("simulat") != std::string::npos;
}

/// Its models, counts, versions and settings.
Environment traits_of(const Node& node);

/// The OS indexes of its NUMA nodes, in an order that does not depend on their numbering.
std::vector<unsigned> numa_order(const Node& node);

}  // namespace gpupath

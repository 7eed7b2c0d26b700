#include "analysis/doctor/rule.hpp"
#include "fabric/nics.hpp"
#include "model/hardware/distance.hpp"

namespace gpupath::doctor {
namespace {

using enum Severity;

bool cannot_do_gdr(const Gpu& gpu) {
  return gpu.dmabuf != true && (gpu.gdr == false || (!gpu.gdr && contains(gpu.name, "GeForce")));
}

bool could_use_gdr(const Node& node) {
  return !node.nics.empty() && !std::ranges::all_of(node.gpus, cannot_do_gdr);
}

std::string preconditions(const Node& node) {
  const auto state = [&](std::optional<bool> PciFunction::*setting) {
    const auto is = [&](std::optional<bool> value) {
      return std::ranges::count(node.pci, value, setting) > 0;
    };
    return is(true) ? "on" : node.pci.empty() || is(std::nullopt) ? "unknown" : "off";
  };
  const bool dmabuf = std::ranges::count(node.gpus, std::optional(true), &Gpu::dmabuf) > 0;
  const bool v2 =
      !std::ranges::all_of(node.nics, &std::vector<unsigned>::empty, &Nic::roce_v2_gids);
  return fmt::format("ACS {}, IOMMU translation {}, {}{}", state(&PciFunction::acs_redirect),
                     state(&PciFunction::iommu_translates),
                     node.peer_memory == true ? "peer-memory module loaded"
                     : dmabuf                 ? "dmabuf offered"
                                              : "no peer-memory module seen",
                     v2 ? ", a RoCE v2 GID" : "");
}

void one_sided(const RuleInput& input, RuleOutput& out) {
  Words able;
  Words unable;
  const Node* example = nullptr;
  for (const auto& host : input.hosts) {
    // A paste may not show the GPUs of a host.
    if (host.node.nics.empty() || (is_partial(host.node) && host.node.gpus.empty())) continue;
    (could_use_gdr(host.node) ? able : unable).push_back(host.node.name);
    if (could_use_gdr(host.node)) example = &host.node;
  }
  if (able.empty() || unable.empty()) return;
  out.add(note, some_of(able),
          fmt::format("GPUDirect RDMA is possible on {} ({}), but no GPU of {} can do it.",
                      some_of(able), preconditions(*example), some_of(unable)),
          fmt::format("Nothing is wrong. Test it with memory: D-H, from: {}, to: {}; D-D will "
                      "always be staged on one side.",
                      able.front(), unable.front()));
}

void gpu_unable(const RuleInput& input, const Host& host, RuleOutput& out) {
  const auto staged = std::ranges::count_if(host.cases, [](auto* each) {
    return each->path() != nullptr && each->path()->overall() == Path::staged &&
           each->subject.messages() && is_between_hosts(each->subject);
  });
  for (unsigned gpu = 0; gpu < host.node.gpus.size(); ++gpu) {
    // Copies inside a host say nothing of a wish for GPUDirect RDMA.
    if (!cannot_do_gdr(host.node.gpus[gpu]) || (is_partial(host.node) && !host.cases.empty() &&
                                                std::ranges::none_of(host.cases, [](auto* each) {
                                                  return is_between_hosts(each->subject);
                                                })))
      continue;
    const bool any_can =
        std::ranges::any_of(input.hosts, [](const Host& each) { return could_use_gdr(each.node); });
    out.add(!any_can && !host.node.nics.empty() ? warning : note, fmt::format("GPU{}", gpu),
            fmt::format("A {} cannot do GPUDirect RDMA, so CUDA-aware MPI stages its data "
                        "through host memory, silently{}.",
                        host.node.gpus[gpu].name, staged > 0 ? "; that was observed here" : ""),
            "No setting changes that; it takes a data-centre or workstation GPU. RDMA still "
            "speeds the hop between the hosts: configs/rdma-vs-tcp.yaml shows by how much.");
  }
}

void missing_module(const RuleInput& input, const Host& host, RuleOutput& out) {
  const auto& node = host.node;
  const auto shows_gdr = [](const auto& entry) { return entry.second.uses_gdr; };
  if (is_partial(node) && node.peer_memory == false &&
      std::ranges::none_of(input.pasted.nccl_logs, shows_gdr))
    return out.add(warning, "",
                   "No peer-memory module is loaded. Unless the software uses dmabuf, no NIC can "
                   "reach GPU memory.",
                   module_fix);
  if (!could_use_gdr(node) || std::ranges::count(node.gpus, std::optional(true), &Gpu::dmabuf) > 0)
    return;
  if (!node.peer_memory || !node.cuda_driver)
    return out.skip("the peer-memory module and dmabuf",
                    "they are read only from a live machine with a GPU driver");
  if (*node.peer_memory) return;
  out.add(
      problem, "",
      "No peer-memory module is loaded, and the GPU driver offers no dmabuf, so no NIC can reach "
      "GPU memory.",
      module_fix);
}

constexpr const char* distance_fix =
    "Put a NIC on that GPU's socket, best on its PCIe switch; until then, compare gdr with staged.";

void distance(const RuleInput& /*input*/, const Host& host, RuleOutput& out) {
  const auto& node = host.node;
  for (unsigned gpu = 0; gpu < node.gpus.size() && could_use_gdr(node); ++gpu) {
    // One socket may hold several NUMA nodes, which nvidia-smi also calls SYS.
    const auto& own = node.gpus[gpu].pci;
    const auto is_far = [&](const Nic& nic) {
      return distance_between(own, nic.pci) == Distance::sys &&
             (!own.package || own.package != nic.pci.package);
    };
    if (!has_nvlink_to_host(node, node.gpus[gpu]) && std::ranges::all_of(node.nics, is_far))
      out.add(
          warning, fmt::format("GPU{}", gpu),
          "Every NIC is on another socket (SYS), where GPUDirect RDMA often gets half its rate.",
          distance_fix);
  }
}

void pasted_distance(const RuleInput& input, RuleOutput& out) {
  for (const auto& matrix : input.pasted.matrices) {
    if (matrix.of_peer_access || matrix.has_gpu_numa_nodes) continue;
    if (matrix.gpus == matrix.devices.size())
      out.skip("the distance from GPU to NIC", "the pasted matrix has no NIC");
    Words far;
    for (std::size_t gpu = 0; gpu < matrix.gpus && matrix.gpus < matrix.devices.size(); ++gpu) {
      if (std::ranges::all_of(std::span(matrix.cells[gpu]).subspan(matrix.gpus),
                              [](auto& word) { return word == "SYS"; }))
        far.push_back(matrix.devices[gpu]);
    }
    if (!far.empty())
      out.add(
          warning, some_of(far),
          "Every NIC is on another NUMA node (SYS), where GPUDirect RDMA often gets half its rate.",
          distance_fix);
  }
}

constexpr const char* acs_fix =
    "On bare metal, disable ACS in the BIOS, or clear it with 'setpci -s PORT ECAP_ACS+6.w=0000'. "
    "A virtual machine's host must keep it.";

bool all_have_nvlink_to_host(const Node& node) {
  return !node.gpus.empty() && std::ranges::all_of(node.gpus, [&](const Gpu& gpu) {
    return has_nvlink_to_host(node, gpu);
  });
}

/// Data Direct needs the redirect bits that harm elsewhere.
void check_data_direct_ports(const Node& node, RuleOutput& out) {
  for (const auto& gpu : node.gpus) {
    if (!gpu.data_direct || gpu.data_direct->bridges.empty()) continue;
    const auto& port = gpu.data_direct->bridges.back();
    if (node.function(port).acs_redirect != false) continue;
    out.add(warning, "port " + port,
            "ACS redirect is off above a ConnectX-8 Data Direct function, which needs it.",
            "Run rdma-core's 'rdma_topo check', then 'rdma_topo write-grub-acs'.");
  }
}

void acs(const RuleInput& /*input*/, const Host& host, RuleOutput& out) {
  // There no data turns round in a PCIe switch.
  if (has_data_direct(host.node) || all_have_nvlink_to_host(host.node))
    return check_data_direct_ports(host.node, out);
  const auto devices = devices_of(host.node);
  for (const auto& device : devices) {
    const auto& bridges = device.pci.bridges;
    if (bridges.size() < 2)
      out.skip("ACS",
               "the ports above the devices are not known; 'lspci -vvv', as root, shows them");
    for (std::size_t level = 1; level < bridges.size(); level += 2) {
      const auto redirects = host.node.function(bridges[level]).acs_redirect;
      if (!redirects) out.skip("ACS", "it is in PCI configuration space, which only root can read");
      if (redirects != true) continue;
      if (host.node.virtual_machine) {
        out.add(note, fmt::format("port {} above {}", bridges[level], device.name),
                "ACS redirects its peer traffic, which a virtual machine needs.",
                "Leave it on. If GPUDirect RDMA is slow, ask the host's operator for ATS on the "
                "NIC, and Direct Translated P2P on its port.");
        continue;
      }
      // It costs most where the traffic would have turned round in this port's switch.
      const auto turns_here = [&](const Device& other) {
        const auto& theirs = other.pci.bridges;
        return (device.gpu || other.gpu) && level > 1 && theirs.size() > level &&
               theirs[level - 1] == bridges[level - 1] && theirs[level] != bridges[level];
      };
      const auto severity = std::ranges::any_of(devices, turns_here) ? problem
                            : host.node.gpus.empty()                 ? note
                                                                     : warning;
      out.add(severity, fmt::format("port {} above {}", bridges[level], device.name),
              std::string("ACS redirects its peer traffic to the root complex, which slows or "
                          "breaks GPUDirect RDMA and peer copies.") +
                  (severity == note ? " No GPU is fitted, so nothing is lost yet." : ""),
              acs_fix);
    }
  }
}

void pasted_acs(const RuleInput& input, RuleOutput& out) {
  const auto& lines = input.pasted.loose_acs;
  if (const auto on = std::ranges::count(lines, true); on > 0) {
    out.add(warning, "pasted ACSCtl lines",
            fmt::format("{} of {} ports redirect peer traffic. That matters only above a GPU or "
                        "NIC, which all of 'lspci -vvv' would show.",
                        on, lines.size()),
            acs_fix);
  }
}

std::string iommu_fix(const Node& node) {
  const std::string option = node.architecture == "aarch64" ? "iommu.passthrough=1" : "iommu=pt";
  return node.virtual_machine
             ? "Boot this guest with " + option + ". Its host must keep the IOMMU on."
             : "Boot with " + option + ", or turn the IOMMU off.";
}

void iommu(const RuleInput& /*input*/, const Host& host, RuleOutput& out) {
  // Grace is built to translate, and pass-through breaks CUDA there before Linux 6.11.
  if (all_have_nvlink_to_host(host.node)) return;
  bool has_faults = false;
  for (const auto& event : host.node.health.events.value_or(std::vector<KernelEvent>{})) {
    // A live machine's faults may be of any device.
    const bool matters = is_partial(host.node) || !host.node.function(event.bus_id).bus_id.empty();
    if (event.kind != KernelEvent::Kind::iommu_fault || event.old || !matters) continue;
    has_faults = true;
    out.add(warning, event.bus_id,
            fmt::format("The IOMMU translates, and refused {} of this device. Peer traffic then "
                        "hangs or corrupts data.",
                        counted(event.count, "transfer")),
            iommu_fix(host.node));
  }
  if (host.node.health.iommu_translates == true && !has_faults)
    out.add(warning, "",
            "The IOMMU translates addresses, which can slow peer traffic, or make it hang or "
            "corrupt data.",
            iommu_fix(host.node));
  if (host.node.health.iommu_translates) return;
  for (const auto& device : devices_of(host.node)) {
    if (!device.function.iommu_translates)
      out.skip("the IOMMU's mode", "only a live machine with Linux 5.11 or later shows it");
    if (device.function.iommu_translates != true) continue;
    out.add(host.node.gpus.empty() ? note : warning, device.name,
            "The IOMMU translates its addresses, which can slow peer traffic, or make it hang or "
            "corrupt data.",
            iommu_fix(host.node));
  }
}

void bar1(const RuleInput& /*input*/, const Host& host, RuleOutput& out) {
  for (const auto& device : devices_of(host.node)) {
    const auto size = device.function.bar1;
    if (!device.gpu || !size || size->count > 256U << 20U || host.node.nics.empty() ||
        cannot_do_gdr(host.node.gpus[*device.gpu]))
      continue;
    out.add(warning, device.name,
            fmt::format("BAR1 is {}, and a NIC can reach no more GPU memory than that at once.",
                        format_bytes(*size)),
            "Enable Above 4G Decoding and Resizable BAR in the BIOS, or put the GPU in compute "
            "display mode.");
  }
}

void cuda_aware(const RuleInput& input, const Host& host, RuleOutput& out) {
  for (const auto* each : host.cases) {
    if (each->reason.cause == Cause::no_gpu_support) {
      return out.add(problem, "", "GPU memory could not be sent: " + each->reason.text + ".",
                     fabric::advice::gpu_support);
    }
  }
  if (host.cases.empty() && !host.node.gpus.empty() &&
      input.summary.info.purpose != Purpose::health)
    out.skip("whether MPI and UCX take GPU memory", "only a run can tell; run the survey");
}

void memlock(const RuleInput& /*input*/, const Host& host, RuleOutput& out) {
  const auto limit = host.node.memlock;
  if (!limit || limit->count >= 1U << 30U || host.node.nics.empty()) return;
  out.add(problem, "",
          fmt::format("A process may lock only {}, and RDMA locks every buffer that it sends.",
                      format_bytes(*limit)),
          "Set memlock to unlimited in /etc/security/limits.conf, for slurmd, and in the shell "
          "that submits jobs.");
}

void fallback(const RuleInput& input, const Host& host, RuleOutput& out) {
  const auto& node = host.node;
  const auto has_rdma = [&](const Participant& who) {
    const auto& cluster = input.summary.info.cluster;
    return who.rank < cluster.ranks.size() &&
           !fabric::working_nics(cluster.nodes[cluster.ranks[who.rank].node]).empty();
  };
  for (const auto* each : host.cases) {
    const auto& subject = each->subject;
    if (each->paths.empty() || is_imported(subject) || !subject.messages() ||
        !is_between_hosts(subject) || subject.size.count < 64U << 10U ||
        !std::ranges::all_of(subject.participants, has_rdma))
      continue;
    const auto asked = subject.messages()->transport.path;
    const auto& path = each->paths.front();
    const bool sends = subject.participants.front().host == node.name;
    if (asked == RequestedPath::automatic && path.carrier == Path::tcp) {
      return out.add(problem, "", "UCX used TCP, although both hosts have a working RDMA NIC.",
                     fabric::advice::fell_back_to_tcp);
    }
    if (asked != RequestedPath::staged && path.carrier == Path::rdma &&
        (sends ? path.sender : path.receiver) == Path::staged && could_use_gdr(node) &&
        subject.messages()->memory_of(sends ? 0 : 1) == MemoryKind::device) {
      return out.add(
          warning, "",
          fmt::format(
              "UCX staged device memory at {} ({}), although the GPU can do GPUDirect RDMA.",
              format_bytes(subject.size), path.protocol),
          "Run configs/gdr-vs-staged.yaml, which prints what to export if GDR is faster.");
    }
  }
}

}  // namespace

std::vector<Rule> gdr_rules() {
  return {{"gdr-one-sided", nullptr, one_sided},
          {"gdr-gpu", gpu_unable},
          {"gdr-module", missing_module, nullptr, Blame::setting},
          {"gdr-distance", distance, pasted_distance},
          {"acs", acs, pasted_acs, Blame::setting},
          {"iommu", iommu},
          {"bar1", bar1},
          {"cuda-aware", cuda_aware, nullptr, Blame::setup},
          {"memlock", memlock, nullptr, Blame::setting},
          {"silent-fallback", fallback, nullptr, Blame::setup}};
}

}  // namespace gpupath::doctor

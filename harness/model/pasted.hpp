// What pasted text shows that no snapshot of a machine has a place for.
#pragma once

#include <map>
#include <optional>

#include "base/text.hpp"
#include "model/hardware/pcie.hpp"

namespace gpupath {

/// From nvidia-smi: of distances (topo -m), or of peer access (topo -p2p).
struct GpuMatrix {
  bool of_peer_access = false;
  /// The GPUs, then the NICs.
  Words devices;
  std::size_t gpus = 0;
  /// A row for each GPU, with a word for each device. The old SOC reads as SYS.
  std::vector<Words> cells;
  /// As on Grace, where SYS only means that the NIC is reached over NVLink-C2C.
  bool has_gpu_numa_nodes = false;
};

/// A PCIe link whose device is not known to be a GPU or a NIC.
struct LooseLink {
  /// As far as the text names it.
  std::string device;
  PcieLink capable;
  PcieLink trained;
  /// Whether it is one of all the links of a machine, many of which are narrow by design.
  bool among_many = false;
};

/// What NCCL logged on one host.
struct NcclHostLog {
  /// What it could use.
  Words rdma_ports;
  Words interfaces;
  bool chose_sockets = false;
  /// The user's setting that rules out RDMA, and the one that limits GPUDirect RDMA.
  std::string rdma_setting;
  std::string gdr_setting;
  /// Whether a NIC cannot reach GPU memory at all, and whether one is too far from a GPU.
  bool lacks_gdr = false;
  bool too_far_for_gdr = false;
  std::string topology_file;
  /// What is wrong with that.
  std::string topology_fault;
  /// 0 if it does not say.
  unsigned hosts = 0;
  /// The ways of its connections, in its words.
  Words ways;
  bool over_sockets = false;
  /// Sending is staged by design on many machines, so only receiving counts.
  bool receives_staged = false;
  bool uses_gdr = false;
};

/// One tool's output on one host, and what came of reading it.
struct PastedSection {
  std::string file;
  std::size_t first_line = 0;
  std::size_t last_line = 0;
  std::string tool;
  std::string host;
  bool understood = true;
  /// What it holds, or why it is left out.
  std::string summary;
};

struct Pasted {
  std::vector<PastedSection> sections;
  std::vector<LooseLink> links;
  /// By host.
  std::map<std::string, NcclHostLog> nccl_logs;
  std::vector<GpuMatrix> matrices;
  /// From ACSCtl lines without their devices: whether each redirects.
  std::vector<bool> loose_acs;
};

}  // namespace gpupath

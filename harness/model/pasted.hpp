// A matrix that nvidia-smi printed: of distances (topo -m), or of peer access (topo -p2p).
#pragma once

#include "base/text.hpp"

namespace gpupath {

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

/// What was pasted of a machine that no snapshot has a place for.
struct Pasted {
  std::vector<GpuMatrix> matrices;
  /// From ACSCtl lines without their devices: whether each redirects.
  std::vector<bool> loose_acs;
};

}  // namespace gpupath

#include "twins.hpp"

namespace gpupath {

std::vector<PastedTwin> pasted_twins() {
  return {
      {"nccl-sockets", "problem, NCCL on: set-up", {"nccl-log"}, "NET/IB/0/GDRDMA", "NET/Socket/0"},
      {"nccl-no-gdr", "warning, NCCL on: advice", {"nccl-log"}, "/GDRDMA", ""},
      {"nccl-topo-file",
       "warning, NCCL on: advice",
       {"nccl-log"},
       "Connected all rings",
       "Could not open XML topology file /opt/topo.xml : Permission denied"},
      {"no-subnet-manager", "problem, mlx5_0 on: set-up", {"ibstat"}, "Active", "Initializing"},
      {"port-rate", "warning, mlx5_0 on: doubt", {"ibstatus"}, "400 Gb/sec (4X", "100 Gb/sec (1X"},
      {"port-rate", "warning, mlx5_0 on: doubt", {"ethtool"}, "Speed: 100000", "Speed: 25000"},
      {"mtu", "note, mlx5_0: advice", {"ibv-devinfo"}, "4096", "1024"},
      {"gdr-module", "warning, h: advice", {"lsmod"}, "nvidia_peermem         16384  0\n", ""},
      {"iommu", "warning, h: advice", {"kernel"}, "Passthrough", "Translated"},
      {"pcie-width",
       "warning",
       {"kernel"},
       " (8.0 GT/s PCIe x8 link)",
       ", limited by 8.0 GT/s PCIe x8 link at 0000:3a:00.0 (capable of 126.016 Gb/s with 8.0 GT/s "
       "PCIe x16 link)"},
      {"pcie-width",
       "problem, GPU0: drain",
       {"query"},
       "Current                   : 16x",
       "Current                   : 8x"},
      {"pcie-speed", "warning", {"lspci-fragment"}, "32GT/s (ok)", "16GT/s"},
      {"xid", "problem: drain", {"kernel"}, "): 31,", "): 79,"},
      {"gpu-lost", "problem: drain", {"query"}, ": None", ": Reset"},
      {"gpu-ecc",
       "problem: drain",
       {"query"},
       "Uncorrectable            : 0",
       "Uncorrectable            : 3"},
      {"gpu-remap", "problem: drain", {"query"}, "Occurred        : No", "Occurred        : Yes"},
      {"gpu-throttling", "warning: doubt", {"query"}, "Not Active", "Active"},
      {"fabric-manager", "problem: drain", {"query"}, "Completed", "In Progress"},
      {"nvlink-down", "problem: drain", {"nvlink"}, "25.01 GB/s", "<inactive>"},
      {"copy-asymmetry", "warning: doubt", {"bandwidth-test"}, "26.1", "9.1"},
      {"p2p-slow", "problem: set-up", {"p2p-test"}, "12.50", "0.50"},
      {"curve-cliff", "warning", {"osu-collective"}, "16.00", "160.00"},
      {"curve-decline",
       "warning",
       {"osu"},
       "20000.00\n131072              21000.00\n262144              22000.00\n524288              "
       "23000.00",
       "60000.00\n131072 48000.00\n262144 38000.00\n524288 30000.00"},
      {"against-links",
       "warning",
       {"osu", "ibdev2netdev", "ethtool"},
       "Speed: 100000",
       "Speed: 400000"},
      {"side-by-side", "warning", {"perftest", "nccl-tests"}, "196.00", "796.00"},
  };
}

}  // namespace gpupath

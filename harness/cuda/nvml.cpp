// Some toolkits lack nvml.h, so the few calls, all of them in driver 460, are declared here.
#include "cuda/nvml.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace gpupath::cuda {
namespace {

using Handle = void*;

constexpr unsigned most_links = 36;
constexpr int success = 0;
constexpr int not_supported = 3;
constexpr int insufficient_size = 7;
constexpr int function_not_found = 13;

template <typename... Arguments>
int call(const std::string& symbol, Arguments... arguments) {
  static void* const library = ::dlopen("libnvidia-ml.so.1", RTLD_NOW);
  auto* const function = library != nullptr ? ::dlsym(library, symbol.c_str()) : nullptr;
  if (function == nullptr) return function_not_found;
  return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
}

template <typename Value = unsigned, typename... Arguments>
std::optional<Value> query(const std::string& what, Handle gpu, Arguments... arguments) {
  Value value = 0;
  if (call("nvmlDeviceGet" + what, gpu, arguments..., &value) != success) return std::nullopt;
  return value;
}

std::optional<Words> throttle_reasons(Handle gpu) {
  // By bit. Being idle, and holding a clock that was asked for, are not throttling.
  constexpr std::array reasons{"",           "",        "power-cap",        "hardware-slowdown",
                               "sync-boost", "thermal", "hardware-thermal", "power-brake"};
  const auto bits = query<unsigned long long>("CurrentClocksThrottleReasons", gpu);
  if (!bits) return std::nullopt;
  Words words;
  for (std::size_t bit = 0; bit < reasons.size(); ++bit) {
    if ((*bits >> bit & 1U) != 0 && *reasons.at(bit) != '\0') words.emplace_back(reasons.at(bit));
  }
  return words;
}

void add_nvlinks(Handle gpu, GpuState& state) {
  for (unsigned link = 0; link < most_links; ++link) {
    unsigned up = 0;
    const int result = call("nvmlDeviceGetNvLinkState", gpu, link, &up);
    if (result != success && result != not_supported) continue;
    state.nvlinks = state.nvlinks.value_or(0) + (result == success ? 1 : 0);
    state.nvlinks_up = state.nvlinks_up.value_or(0) + (result == success && up != 0 ? 1 : 0);
  }
}

/// Counts alone, since a container sees the process ids of another namespace.
std::optional<unsigned> count_processes(const std::string& kind, Handle gpu) {
  for (const auto* version : {"_v3", "_v2", ""}) {
    unsigned count = 0;
    const int result = call("nvmlDeviceGet" + kind + "RunningProcesses" + version, gpu, &count,
                            static_cast<void*>(nullptr));
    if (result == success || result == insufficient_size) return count;
  }
  return std::nullopt;
}

/// Null without NVML.
Handle find_gpu(const std::string& bus_id) {
  static const bool ready = call("nvmlInit_v2") == success;
  Handle gpu = nullptr;
  return ready && call("nvmlDeviceGetHandleByPciBusId_v2", bus_id.c_str(), &gpu) == success
             ? gpu
             : nullptr;
}

/// Drivers number the versions in two ways, which both give 5 a meaning, and not the same.
std::optional<Bandwidth> link_rate(Handle gpu, unsigned link) {
  constexpr std::array gb_per_second{0, 20, 25, 25, 25, 0, 25, 50};
  const auto version = query("NvLinkVersion", gpu, link).value_or(0);
  if (version >= gb_per_second.size() || gb_per_second.at(version) == 0) return std::nullopt;
  return Bandwidth{1e9 * gb_per_second.at(version)};
}

std::string far_end(Handle gpu, unsigned link) {
  struct {
    std::array<char, 16> short_id;
    unsigned domain, bus, device, ids, subsystem;
    std::array<char, 32> long_id;
  } pci{};
  if (call("nvmlDeviceGetNvLinkRemotePciInfo_v2", gpu, link, &pci) != success) return "switch";
  const auto id = fmt::format("{:04x}:{:02x}:{:02x}.0", pci.domain, pci.bus, pci.device);
  constexpr unsigned ibm = 0x1014;
  return find_gpu(id) != nullptr ? id : (pci.ids & 0xffffU) == ibm ? "host" : "switch";
}

}  // namespace

std::optional<std::vector<NvLinks>> read_nvlinks(const std::string& bus_id) {
  auto* const gpu = find_gpu(bus_id);
  if (gpu == nullptr) return std::nullopt;
  std::vector<NvLinks> all;
  for (unsigned link = 0; link < most_links; ++link) {
    if (query("NvLinkState", gpu, link).value_or(0) == 0) continue;
    const NvLinks one{far_end(gpu, link), link_rate(gpu, link)};
    const auto known = std::ranges::find(all, one.peer, &NvLinks::peer);
    if (known == all.end()) {
      all.push_back(one);
    } else if (known->rate && one.rate) {
      known->rate->bytes_per_second += one.rate->bytes_per_second;
    }
  }
  return all;
}

GpuState read_gpu_state(const std::string& bus_id) {
  GpuState state;
  auto* const gpu = find_gpu(bus_id);
  if (gpu == nullptr) return state;
  state.pcie_generation = query("CurrPcieLinkGeneration", gpu);
  state.pcie_width = query("CurrPcieLinkWidth", gpu);
  state.pcie_max_generation = query("MaxPcieLinkGeneration", gpu);
  state.pcie_max_width = query("MaxPcieLinkWidth", gpu);
  state.pcie_replays = query("PcieReplayCounter", gpu);
  constexpr int sm_clock = 1;
  constexpr int memory_clock = 2;
  state.sm_clock_mhz = query("ClockInfo", gpu, sm_clock);
  state.memory_clock_mhz = query("ClockInfo", gpu, memory_clock);
  state.throttle_reasons = throttle_reasons(gpu);
  add_nvlinks(gpu, state);

  unsigned mig = 0;
  unsigned pending = 0;
  const int result = call("nvmlDeviceGetMigMode", gpu, &mig, &pending);
  if (result == success || result == not_supported) state.mig = result == success && mig != 0;
  if (const auto clients = count_processes("MPSCompute", gpu)) state.mps = *clients > 0;
  state.other_processes = count_processes("Compute", gpu);
  return state;
}

}  // namespace gpupath::cuda

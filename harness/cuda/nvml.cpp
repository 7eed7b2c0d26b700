// Some toolkits lack nvml.h, so the few calls, all of them in driver 460, are declared here.
#include "cuda/nvml.hpp"

#include <dlfcn.h>

#include <array>

namespace gpupath::cuda {
namespace {

using Handle = void*;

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
  constexpr unsigned most_links = 36;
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

}  // namespace

GpuState read_gpu_state(const std::string& bus_id) {
  static const bool ready = call("nvmlInit_v2") == success;
  GpuState state;
  Handle gpu = nullptr;
  if (!ready || call("nvmlDeviceGetHandleByPciBusId_v2", bus_id.c_str(), &gpu) != success) {
    return state;
  }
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

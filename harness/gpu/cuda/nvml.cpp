// Some toolkits lack nvml.h, so the few calls, all of them in driver 460, are declared here.
#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <map>

#include "gpu/monitoring.hpp"

namespace gpupath::gpu {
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

bool is_ready() {
  static const bool ready = call("nvmlInit_v2") == success;
  return ready;
}

/// Null without NVML.
Handle find_gpu(const std::string& bus_id) {
  Handle gpu = nullptr;
  return is_ready() && call("nvmlDeviceGetHandleByPciBusId_v2", bus_id.c_str(), &gpu) == success
             ? gpu
             : nullptr;
}

/// One of NVML's numbered fields whose value is an unsigned int.
std::optional<unsigned> field_value(Handle gpu, unsigned id, unsigned scope = 0) {
  struct {
    unsigned id, scope;
    long long timestamp, latency;
    int type, result;
    unsigned value, rest_of_union;
  } field{id, scope, 0, 0, 0, not_supported, 0, 0};
  if (call("nvmlDeviceGetFieldValues", gpu, 1, &field) != success || field.result != success)
    return std::nullopt;
  return field.value;
}

/// Not from the NVLink version, which drivers number in two ways that overlap.
std::optional<Bandwidth> link_rate(Handle gpu, unsigned link) {
  constexpr unsigned link_speed = 164;
  constexpr unsigned common_speed = 90;
  auto mb_per_second = field_value(gpu, link_speed, link).value_or(0);
  if (mb_per_second == 0) mb_per_second = field_value(gpu, common_speed).value_or(0);
  if (mb_per_second > 0) {
    // It includes line coding and error correction: 26,562 for 25 GB/s, and 53,125 for 50.
    const double nominal = 25e3 * std::floor(mb_per_second / 25e3);
    return Bandwidth{1e6 * (mb_per_second < 1.07 * nominal ? nominal : mb_per_second)};
  }
  int major = 0;
  int minor = 0;
  call("nvmlDeviceGetCudaComputeCapability", gpu, &major, &minor);
  const std::map<int, double> by_capability{{60, 20e9},      {70, 25e9}, {75, 25e9},  {80, 25e9},
                                            {86, 14.0625e9}, {90, 25e9}, {100, 50e9}, {103, 50e9}};
  const auto found = by_capability.find(10 * major + minor);
  return found != by_capability.end() ? std::optional(Bandwidth{found->second}) : std::nullopt;
}

struct PciInfo {
  std::array<char, 16> short_id;
  unsigned domain, bus, device, ids, subsystem;
  std::array<char, 32> long_id;

  [[nodiscard]] std::string bus_id() const {
    return fmt::format("{:04x}:{:02x}:{:02x}.0", domain, bus, device);
  }
};

/// It may be a GPU that this process cannot open.
std::string far_end(Handle gpu, unsigned link, const std::filesystem::path& sysfs) {
  constexpr unsigned to_gpu = 0;
  constexpr unsigned to_power_cpu = 1;
  constexpr unsigned to_switch = 2;
  const auto type = query("NvLinkRemoteDeviceType", gpu, link);
  if (type == to_power_cpu) return "host";

  PciInfo pci{};
  if (type == to_switch || call("nvmlDeviceGetNvLinkRemotePciInfo_v2", gpu, link, &pci) != success)
    return type == to_gpu ? "a hidden GPU" : "switch";
  auto id = pci.bus_id();
  std::string pci_class;
  std::ifstream(sysfs / "bus/pci/devices" / id / "class") >> pci_class;
  if (type == to_gpu || pci_class.starts_with("0x03") || find_gpu(id) != nullptr) return id;
  constexpr unsigned ibm = 0x1014;
  return (pci.ids & 0xffffU) == ibm ? "host" : "switch";
}

void add_link(std::vector<NvLinks>& all, const NvLinks& one) {
  const auto known = std::ranges::find(all, one.peer, &NvLinks::peer);
  if (known == all.end()) {
    all.push_back(one);
  } else if (known->rate && one.rate) {
    known->rate->bytes_per_second += one.rate->bytes_per_second;
  }
}

std::vector<NvLinks> read_nvlinks(Handle gpu, const std::filesystem::path& sysfs) {
  std::vector<NvLinks> all;
  for (unsigned link = 0; link < most_links; ++link) {
    if (query("NvLinkState", gpu, link).value_or(0) != 0)
      add_link(all, {far_end(gpu, link, sysfs), link_rate(gpu, link)});
  }
  constexpr unsigned c2c_count = 170;
  constexpr unsigned c2c_state = 171;
  constexpr unsigned c2c_speed = 172;
  const auto count = std::min(most_links, field_value(gpu, c2c_count).value_or(0));
  for (unsigned link = 0; link < count; ++link) {
    if (field_value(gpu, c2c_state, link) != 1U) continue;
    const auto mb_per_second = field_value(gpu, c2c_speed, link);
    add_link(all, {"host", mb_per_second > 0U ? std::optional(Bandwidth{1e6 * *mb_per_second})
                                              : std::nullopt});
  }
  return all;
}

std::optional<bool> uses_mig(Handle gpu) {
  unsigned now = 0;
  unsigned pending = 0;
  const int result = call("nvmlDeviceGetMigMode", gpu, &now, &pending);
  if (result != success && result != not_supported) return std::nullopt;
  return result == success && now != 0;
}

void add_memory_health(Handle gpu, GpuHealth& health) {
  constexpr int uncorrected = 1;
  health.uncorrectable_errors = query<unsigned long long>("TotalEccErrors", gpu, uncorrected, 0);
  health.lifetime_errors = query<unsigned long long>("TotalEccErrors", gpu, uncorrected, 1);
  unsigned rows = 0;
  unsigned pending = 0;
  unsigned failed = 0;
  if (call("nvmlDeviceGetRemappedRows", gpu, &rows, &rows, &pending, &failed) == success) {
    health.remap_pending = pending != 0;
    health.remap_failed = failed != 0;
  } else if (const auto pages_pending = query("RetiredPagesPendingStatus", gpu)) {
    constexpr unsigned retired_for_single_bits = 29;
    constexpr unsigned retired_for_double_bits = 30;
    constexpr unsigned most_pages = 63;
    health.remap_pending = pages_pending != 0U;
    health.remap_failed = field_value(gpu, retired_for_single_bits).value_or(0) +
                              field_value(gpu, retired_for_double_bits).value_or(0) >=
                          most_pages;
  }
}

std::optional<bool> is_fabric_ready(Handle gpu) {
  struct {
    std::array<unsigned char, 16> cluster;
    int status;
    unsigned clique;
    unsigned char state;
  } fabric{};
  constexpr unsigned char completed = 3;
  if (call("nvmlDeviceGetGpuFabricInfo", gpu, &fabric) != success || fabric.state == 0)
    return std::nullopt;
  return fabric.state == completed && fabric.status == success;
}

}  // namespace

GpuHealth read_gpu_health(const std::string& bus_id) {
  constexpr int is_lost = 15;
  constexpr int needs_reset = 16;
  GpuHealth health;
  Handle gpu = nullptr;
  int result = is_ready() ? call("nvmlDeviceGetHandleByPciBusId_v2", bus_id.c_str(), &gpu)
                          : function_not_found;
  const bool is_found = result == success;
  unsigned degrees = 0;
  if (is_found) result = call("nvmlDeviceGetTemperature", gpu, 0, &degrees);
  if (result == success) health.temperature = degrees;
  health.lost = result == is_lost;
  if (result == needs_reset) health.recovery = "reset";
  if (!is_found || health.lost) return health;
  add_memory_health(gpu, health);
  constexpr unsigned recovery_action = 230;
  constexpr std::array actions{
      "", "reset", "reboot", "stop its peer traffic", "drain and reset", "recover the IMEX domain"};
  if (const auto action = field_value(gpu, recovery_action);
      action && action < actions.size() && !health.recovery)
    health.recovery = actions.at(*action);
  constexpr int slowdown = 1;
  health.slowdown_temperature = query("TemperatureThreshold", gpu, slowdown);
  health.throttle_reasons = throttle_reasons(gpu);
  GpuState links;
  add_nvlinks(gpu, links);
  std::tie(health.nvlinks, health.nvlinks_up) = std::tie(links.nvlinks, links.nvlinks_up);
  health.fabric_ready = is_fabric_ready(gpu);
  health.processes = count_processes("Compute", gpu);
  return health;
}

Inventory monitored_gpus() {
  Inventory inventory;
  unsigned count = 0;
  if (!is_ready() || call("nvmlDeviceGetCount_v2", &count) != success)
    inventory.problem = "no NVIDIA driver (NVML does not start)";
  for (unsigned index = 0; index < count; ++index) {
    Handle gpu = nullptr;
    PciInfo pci{};
    std::array<char, 96> name{};
    if (call("nvmlDeviceGetHandleByIndex_v2", index, &gpu) != success ||
        call("nvmlDeviceGetPciInfo_v3", gpu, &pci) != success)
      continue;
    call("nvmlDeviceGetName", gpu, name.data(), unsigned{name.size() - 1});
    inventory.devices.push_back({pci.bus_id(), name.data(), {}});
  }
  return inventory;
}

void add_monitor_view(Gpu& gpu, const std::filesystem::path& sysfs) {
  auto* const handle = find_gpu(gpu.pci.bus_id);
  if (handle == nullptr) return;
  // CUDA's name is kept, since it also names a MIG instance.
  if (std::array<char, 96> name{};
      !gpu.unusable.empty() &&
      call("nvmlDeviceGetName", handle, name.data(), unsigned{name.size() - 1}) == success)
    gpu.name = name.data();
  gpu.nvlinks = read_nvlinks(handle, sysfs);
  gpu.mig = uses_mig(handle).value_or(false);
  if (gpu.mig && !gpu.unusable.empty())
    gpu.unusable += "; it is under MIG, where a process may get only one instance";
  constexpr unsigned prohibited = 2;
  constexpr unsigned exclusive_process = 3;
  const auto mode = query("ComputeMode", handle);
  gpu.exclusive = mode == exclusive_process;
  if (mode == prohibited)
    gpu.unusable = "its compute mode is Prohibited; run 'nvidia-smi -c DEFAULT'";
}

std::string read_serials(const std::string& bus_id) {
  auto* const gpu = find_gpu(bus_id);
  Words known;
  for (const auto& [label, symbol] :
       {std::pair{"serial", "nvmlDeviceGetSerial"}, {"UUID", "nvmlDeviceGetUUID"}}) {
    std::array<char, 96> text{};
    if (gpu != nullptr && call(symbol, gpu, text.data(), unsigned{text.size() - 1}) == success)
      known.push_back(fmt::format("{} {}", label, text.data()));
  }
  return join(known, ", ");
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

  state.mig = uses_mig(gpu);
  if (const auto clients = count_processes("MPSCompute", gpu)) state.mps = *clients > 0;
  state.other_processes = count_processes("Compute", gpu);
  return state;
}

}  // namespace gpupath::gpu

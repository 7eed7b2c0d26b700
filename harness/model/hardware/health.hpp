// The signs of a sick node. Unlike its topology, they differ from host to host and over time.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/names.hpp"

namespace gpupath {

/// What the driver would not say is absent.
struct GpuHealth {
  /// The driver can no longer reach it.
  bool lost = false;
  /// Since the driver was loaded, and in the GPU's life.
  std::optional<std::uint64_t> uncorrectable_errors = {};
  std::optional<std::uint64_t> lifetime_errors = {};
  /// Of rows of memory, or before Ampere of pages.
  std::optional<bool> remap_failed = {};
  std::optional<bool> remap_pending = {};
  /// What the driver asks for: "reset", "reboot" and so on. Empty for nothing.
  std::optional<std::string> recovery = {};
  /// As GpuState::throttle_reasons, while it may be idle.
  std::optional<Words> throttle_reasons = {};
  /// In degrees Celsius: now, and where it slows down.
  std::optional<unsigned> temperature = {};
  std::optional<unsigned> slowdown_temperature = {};
  std::optional<unsigned> nvlinks = {};
  std::optional<unsigned> nvlinks_up = {};
  /// Whether the fabric manager has set it up. Absent where there is no NVSwitch.
  std::optional<bool> fabric_ready = {};
  /// Compute processes.
  std::optional<unsigned> processes = {};
};

/// Like lines of the kernel's log.
struct KernelEvent {
  enum class Kind { xid, iommu_fault, link_down };
  Kind kind = Kind::xid;
  /// For a link that went down, it may be the NIC's name.
  std::string bus_id = {};
  unsigned xid = 0;
  unsigned count = 1;
  /// From before the GPU driver was last loaded, or before the time that was asked about.
  bool old = false;
};
constexpr auto names(KernelEvent::Kind /*tag*/) {
  return in_order("xid", "iommu-fault", "link-down");
}

struct HostHealth {
  /// In the order of Node::gpus; empty if none was read.
  std::vector<GpuHealth> gpus;
  /// Absent if the log could not be read.
  std::optional<std::vector<KernelEvent>> events;
  /// The kernel's default, where that of each device is not known.
  std::optional<bool> iommu_translates;
  /// The call in which the GPU driver hung, and for how long it was waited for.
  std::string driver_hang;

  [[nodiscard]] GpuHealth of_gpu(std::size_t gpu) const {
    return gpu < gpus.size() ? gpus[gpu] : GpuHealth{};
  }
};

}  // namespace gpupath

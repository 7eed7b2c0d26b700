// What the kernel's log says of GPUs and NICs.
#pragma once

#include <filesystem>
#include <string_view>

#include "base/units.hpp"
#include "model/hardware/health.hpp"

namespace gpupath::topology {

/// Adds the line if it is an Xid, a fault of the IOMMU or the loss of a link, and returns whether
/// it was. A line on the loading of the GPU driver makes the earlier events old.
bool add_kernel_line(std::string_view line, std::vector<KernelEvent>& events, bool old = false);

/// After this, an event counts as old, unless the user says otherwise.
constexpr Seconds usual_recency{3600};

/// From the kernel's buffer under `root`. Nothing if this user may not read it.
std::optional<std::vector<KernelEvent>> read_kernel_events(const std::filesystem::path& root,
                                                           Seconds since);

}  // namespace gpupath::topology

// What the kernel's log says of GPUs and NICs.
#pragma once

#include <string_view>

#include "model/health.hpp"

namespace gpupath::topology {

/// Adds the line if it is an Xid or a fault of the IOMMU, and returns whether it was. A line on the
/// loading of the GPU driver makes the earlier events old.
bool add_kernel_line(std::string_view line, std::vector<KernelEvent>& events, bool old = false);

}  // namespace gpupath::topology

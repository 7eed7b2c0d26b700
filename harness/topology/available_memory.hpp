// How much host memory this process could take before the kernel kills something.
#pragma once

#include <filesystem>
#include <optional>

#include "base/units.hpp"

namespace gpupath::topology {

/// The least of what the machine has free and what each enclosing cgroup has left. `root` holds
/// proc/ and sys/.
std::optional<Bytes> available_memory(const std::filesystem::path& root);

}  // namespace gpupath::topology

#include "topology/available_memory.hpp"

#include <algorithm>
#include <fstream>

#include "topology/sysfs.hpp"

namespace gpupath::topology {
namespace {

namespace fs = std::filesystem;

/// The page cache counts as free, since the kernel gives it up.
std::optional<std::uint64_t> room_in(const fs::path& cgroup, bool version_2) {
  std::uint64_t limit = 0;
  if (!(std::ifstream(cgroup / (version_2 ? "memory.max" : "memory.limit_in_bytes")) >> limit)) {
    return std::nullopt;
  }
  const auto used = read_entry(cgroup / "memory.stat", version_2 ? "anon" : "total_rss");
  return limit - std::min(limit, used.value_or(0));
}

}  // namespace

std::optional<Bytes> available_memory(const fs::path& root) {
  const auto kibibytes = read_entry(root / "proc/meminfo", "MemAvailable:");
  if (!kibibytes) return std::nullopt;
  auto least = *kibibytes * 1024;
  for (const auto& [directory, is_version_2] : cgroups_of(root, "memory"))
    least = std::min(least, room_in(directory, is_version_2).value_or(least));
  return Bytes{least};
}

}  // namespace gpupath::topology

#include "topology/available_memory.hpp"

#include <algorithm>
#include <fstream>
#include <sstream>

#include "base/text.hpp"

namespace gpupath::topology {
namespace {

namespace fs = std::filesystem;

/// The number after `key` at the start of a line.
std::optional<std::uint64_t> read_entry(const fs::path& path, std::string_view key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    std::string name;
    std::uint64_t value = 0;
    if (std::istringstream(line) >> name >> value && name == key) return value;
  }
  return std::nullopt;
}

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
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const auto fields = split(line, ':');
    if (fields.size() != 3 || !(fields[1].empty() || fields[1] == "memory")) continue;
    auto cgroup = root / "sys/fs/cgroup" / fields[1];
    for (const auto& step : split(fields[2], '/')) {
      cgroup /= step;
      least = std::min(least, room_in(cgroup, fields[1].empty()).value_or(least));
    }
  }
  return Bytes{least};
}

}  // namespace gpupath::topology

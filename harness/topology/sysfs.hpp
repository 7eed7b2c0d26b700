// Small reads from /sys and /proc, where any file may be absent or refuse.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace gpupath::topology {

/// Trimmed; nothing if it cannot be read or is empty.
std::optional<std::string> read_line(const std::filesystem::path& path);

/// The decimal number at the start of the file.
std::optional<std::uint64_t> read_number(const std::filesystem::path& path);

/// The number after `key` at the start of a line.
std::optional<std::uint64_t> read_entry(const std::filesystem::path& path, std::string_view key);

struct Cgroup {
  std::filesystem::path directory;
  bool is_version_2;
};

/// This process's cgroups for that controller, and all above them.
std::vector<Cgroup> cgroups_of(const std::filesystem::path& root, std::string_view controller);

/// Sorted.
std::vector<std::filesystem::path> entries_of(const std::filesystem::path& directory);

}  // namespace gpupath::topology

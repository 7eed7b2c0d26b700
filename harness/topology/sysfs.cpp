#include "topology/sysfs.hpp"

#include <algorithm>
#include <charconv>
#include <fstream>
#include <sstream>

#include "base/text.hpp"

namespace gpupath::topology {

std::optional<std::string> read_line(const std::filesystem::path& path) {
  std::ifstream file(path);
  std::string line;
  if (!std::getline(file, line) || trim(line).empty()) return std::nullopt;
  return std::string(trim(line));
}

std::optional<std::uint64_t> read_number(const std::filesystem::path& path) {
  const auto line = read_line(path).value_or("");
  std::uint64_t value = 0;
  if (std::from_chars(line.data(), line.data() + line.size(), value).ec != std::errc{})
    return std::nullopt;
  return value;
}

std::vector<std::filesystem::path> entries_of(const std::filesystem::path& directory) {
  std::error_code absent;
  std::vector<std::filesystem::path> entries;
  for (const auto& entry : std::filesystem::directory_iterator(directory, absent))
    entries.push_back(entry.path());
  std::ranges::sort(entries);
  return entries;
}

std::optional<std::uint64_t> read_entry(const std::filesystem::path& path, std::string_view key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    std::string name;
    std::uint64_t value = 0;
    if (std::istringstream(line) >> name >> value && name == key) return value;
  }
  return std::nullopt;
}

std::vector<Cgroup> cgroups_of(const std::filesystem::path& root, std::string_view controller) {
  std::vector<Cgroup> all;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const auto fields = split(line, ':');
    if (fields.size() != 3 ||
        (!fields[1].empty() && std::ranges::count(split(fields[1], ','), controller) == 0))
      continue;
    auto directory = root / "sys/fs/cgroup" / fields[1];
    for (const auto& step : split(fields[2] == "/" ? "" : fields[2], '/'))
      all.push_back({directory /= step, fields[1].empty()});
  }
  return all;
}

}  // namespace gpupath::topology

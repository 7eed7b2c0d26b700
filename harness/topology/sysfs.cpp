#include "topology/sysfs.hpp"

#include <algorithm>
#include <charconv>
#include <fstream>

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

}  // namespace gpupath::topology

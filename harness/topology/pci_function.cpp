#include <fstream>

#include "topology/sysfs.hpp"
#include "topology/system_details.hpp"

namespace gpupath::topology {
namespace {

namespace fs = std::filesystem;

std::optional<PcieLink> read_link(const fs::path& directory, const std::string& which) {
  const auto speed = read_line(directory / (which + "_link_speed")).value_or("");
  return pcie_link(
      std::strtod(speed.c_str(), nullptr),
      static_cast<unsigned>(read_number(directory / (which + "_link_width")).value_or(0)));
}

void read_configuration_space(const fs::path& path, PciFunction& function) {
  std::string space(4096, '\0');
  std::ifstream file(path, std::ios::binary);
  space.resize(static_cast<std::size_t>(file.read(space.data(), std::ssize(space)).gcount()));
  if (space.size() < 256) return;
  const auto word = [&](std::size_t at) -> unsigned {
    return at + 1 < space.size() ? static_cast<unsigned char>(space[at]) +
                                       256U * static_cast<unsigned char>(space[at + 1])
                                 : 0;
  };
  // Both lists could loop on a broken device.
  constexpr int most_capabilities = 256;
  constexpr unsigned express = 0x10;
  constexpr unsigned access_control = 0x0d;
  for (unsigned at = word(0x34) & 0xfcU, step = 0; at != 0 && step < most_capabilities;
       at = word(at) >> 8U & 0xfcU, ++step) {
    if ((word(at) & 0xffU) != express) continue;
    const auto control = word(at + 8);
    function.relaxed_ordering = (control & 0x10U) != 0;
    function.max_payload = 128U << (control >> 5U & 7U);
    function.max_read_request = 128U << (control >> 12U & 7U);
  }
  function.acs_redirect = false;
  for (unsigned at = 0x100, step = 0; at >= 0x100 && step < most_capabilities;
       at = word(at + 2) >> 4U, ++step) {
    if (word(at) == access_control) function.acs_redirect = (word(at + 6) & 0x0cU) != 0;
  }
}

/// Each file ends with a line such as "TOTAL_ERR_COR 3".
std::optional<std::uint64_t> count_aer_errors(const fs::path& directory) {
  std::optional<std::uint64_t> total;
  for (const auto* name : {"aer_dev_correctable", "aer_dev_nonfatal", "aer_dev_fatal"}) {
    std::ifstream file(directory / name);
    std::string key;
    for (std::uint64_t count = 0; file >> key >> count;) {
      if (key.starts_with("TOTAL_")) total = total.value_or(0) + count;
    }
  }
  return total;
}

/// The second memory region. A BAR0 of 64 bits, as on H100, leaves an empty line before it.
std::optional<Bytes> read_bar1(const fs::path& path) {
  constexpr std::uint64_t memory_flag = 0x200;
  std::ifstream file(path);
  int regions = 0;
  for (std::uint64_t first = 0, last = 0, flags = 0; file >> std::hex >> first >> last >> flags;) {
    if (last > first && (flags & memory_flag) != 0 && ++regions == 2)
      return Bytes{last - first + 1};
  }
  return std::nullopt;
}

}  // namespace

void read_pci_function(const fs::path& directory, PciFunction& function) {
  if (std::error_code absent; !fs::exists(directory, absent)) return;
  if (!function.emulated) {
    function.trained = read_link(directory, "current");
    function.capable = read_link(directory, "max");
  }
  read_configuration_space(directory / "config", function);
  function.aer_errors = count_aer_errors(directory);
  function.bar1 = read_bar1(directory / "resource");
  // Kernels before 5.11 have the group, but not its type.
  if (const auto type = read_line(directory / "iommu_group/type")) {
    function.iommu_translates = type->starts_with("DMA");
  } else if (std::error_code absent; !fs::exists(directory / "iommu_group", absent)) {
    function.iommu_translates = false;
  }
}

}  // namespace gpupath::topology

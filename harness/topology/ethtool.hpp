// What `ethtool -S` prints, which sysfs does not hold. It needs no privilege.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace gpupath::topology {

/// Empty where the driver has none.
std::map<std::string, std::uint64_t> driver_statistics(const std::string& interface);

}  // namespace gpupath::topology

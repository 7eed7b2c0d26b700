// Names a device so that it can be found and replaced.
#pragma once

#include <string>

#include "model/hardware/node.hpp"

namespace gpupath::report {

/// "mlx5_2 (ConnectX-7) at 0000:5e:00.0, GUID ...", as far as that is known. `device` is "GPU0", a
/// NIC or a port.
std::string describe_part(const Node& node, const std::string& device);

}  // namespace gpupath::report

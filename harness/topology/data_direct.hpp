// Which ConnectX-8 Data Direct function belongs to which NIC. Only the driver knows.
#pragma once

#include "model/hardware/node.hpp"

namespace gpupath::topology {

/// Sets Nic::data_direct, by the call that UCX uses. Without rdma-core 54, it sets nothing.
void pair_data_direct(Node& node);

}  // namespace gpupath::topology

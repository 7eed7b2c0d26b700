// What the words of one row of a UCX protocol table mean.
#pragma once

#include "fabric/ucx/report.hpp"

namespace gpupath::fabric {

/// How the bytes leave or enter one side's buffer.
enum class Access { direct, through_host, through_device };

struct Protocol {
  bool rendezvous = false;
  Access sender = Access::direct;
  Access receiver = Access::direct;
  Path carrier = Path::unknown;
  /// Without their shares and path numbers.
  Words lanes;
};

Protocol interpret(const ProtocolRow& row);

/// Of a lane such as "rc_mlx5/mlx5_0:1"; unknown for one that carries nothing between ranks.
Path carrier_of(std::string_view lane);

Path path_of(MemoryKind memory, Access access, const Protocol& protocol);

}  // namespace gpupath::fabric

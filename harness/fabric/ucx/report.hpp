// Reads UCX's log: the protocol tables of UCX_PROTO_INFO, and the lanes of each endpoint.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/memory.hpp"
#include "model/path.hpp"

namespace gpupath::fabric {

struct ProtocolRow {
  std::uint64_t first = 0;
  std::uint64_t last = 0;
  /// Whether UCX marked it as a guess at what the peer will do.
  bool guess = false;
  std::string protocol;
  std::string lanes;
};

struct ProtocolTable {
  /// As "ucp_context_0 inter-node cfg#1". It names no peer, since like peers share one.
  std::string endpoint;
  /// As "tagged message by ucp_tag_send*(multi) from cuda/GPU0".
  std::string operation;
  std::vector<ProtocolRow> rows;

  /// Null if no row covers the size.
  [[nodiscard]] const ProtocolRow* row_for(Bytes size) const;
};

struct EndpointLanes {
  std::string endpoint;
  Words lanes;
};

/// What one process logged.
struct UcxReport {
  std::vector<ProtocolTable> tables;
  std::vector<EndpointLanes> endpoints;
  Words unused_variables;

  /// Returns whether the line is part of a table, or routine in some other way.
  bool add(std::string_view line);

 private:
  void add_cells(const Words& cells);
};

}  // namespace gpupath::fabric

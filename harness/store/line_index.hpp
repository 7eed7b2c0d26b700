// Where the lines of each case are in measurements.jsonl, found without decoding them.
#pragma once

#include <vector>

#include "base/files.hpp"
#include "base/text.hpp"

namespace gpupath::store {

struct Line {
  std::uint64_t offset = 0;
  std::uint32_t length = 0;
  /// Counted from 1: its own, and that of its case's first line.
  std::uint32_t number = 0;
  std::uint32_t first = 0;
  bool ended = true;
  Fingerprint id = {};
};

/// Whether it holds a PackedPair, and no Measurement.
inline bool is_packed(std::string_view line) {
  return !contains(line, "\"case\"") && contains(line, "\"shared\"");
}

/// Those of one case together, and the cases in the order of their first lines.
std::vector<Line> index_by_case(const FileDescriptor& file);

}  // namespace gpupath::store

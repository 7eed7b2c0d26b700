// shared.jsonl: what the packed pairs of a run have in common, a part on each line.
#pragma once

#include <filesystem>
#include <map>

#include "base/files.hpp"
#include "model/json/packed_pair.hpp"

namespace gpupath::store {

constexpr const char* shared_file = "shared.jsonl";

/// A line that cannot be read is left out, and so are the pairs that name it.
SharedParts read_shared_parts(const std::filesystem::path& directory);

class SharedWriter {
 public:
  /// Goes on from what the file in `directory` holds. `file` appends to it.
  SharedWriter(const std::filesystem::path& directory, FileDescriptor file);

  /// Stores the part if it is new.
  std::size_t id_of(SharedPart part);

 private:
  FileDescriptor file_;
  std::map<Fingerprint, std::size_t> ids_;
  std::size_t last_id_ = 0;
};

}  // namespace gpupath::store

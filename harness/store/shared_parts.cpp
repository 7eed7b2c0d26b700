#include "store/shared_parts.hpp"

#include <fstream>

#include "fabric/variables.hpp"
#include "model/json/serialization.hpp"
#include "store/line_index.hpp"

namespace gpupath::store {
namespace {

Fingerprint content_of(SharedPart part) {
  part.id = 0;
  return fingerprint(encode(part));
}

}  // namespace

SharedParts read_shared_parts(const std::filesystem::path& directory) {
  SharedParts parts;
  std::ifstream file(directory / shared_file);
  for (std::string line; std::getline(file, line);) {
    try {
      auto part = decode<SharedPart>(line);
      if (part.test) fabric::hide_values(*part.test);
      if (part.end) fabric::hide_values(part.end->placement.env);
      parts.try_emplace(part.id, std::move(part));
    } catch (const InputError&) {
      continue;
    }
  }
  return parts;
}

SharedWriter::SharedWriter(const std::filesystem::path& directory, FileDescriptor file)
    : file_(std::move(file)) {
  for (const auto& [id, part] : read_shared_parts(directory)) {
    ids_[content_of(part)] = id;
    last_id_ = std::max(last_id_, id);
  }
  // A torn line gets its end.
  std::ifstream stored(directory / shared_file);
  for (std::string line; std::getline(stored, line);) {
    if (stored.eof()) file_.write("\n", shared_file);
  }
  // A part that is lost keeps its id, or the pairs that name it would get another's.
  std::ifstream pairs(directory / "measurements.jsonl");
  for (std::string line; std::getline(pairs, line);) {
    try {
      for (const auto id :
           is_packed(line) ? decode<PackedPair>(line).shared : std::vector<std::size_t>{})
        last_id_ = std::max(last_id_, id);
    } catch (const InputError&) {
      continue;
    }
  }
}

std::size_t SharedWriter::id_of(SharedPart part) {
  const auto content = content_of(part);
  if (const auto known = ids_.find(content); known != ids_.end()) return known->second;
  part.id = ++last_id_;
  file_.write(encode(part) + "\n", shared_file);
  return ids_[content] = part.id;
}

}  // namespace gpupath::store

// A run on disk: run.json, an append-only measurements.jsonl, and logs/.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "core/files.hpp"
#include "core/records.hpp"

namespace gpupath::store {

/// Throws InputError if a run cannot be put in `directory`, which must be new or empty.
void require_unused(const std::filesystem::path& directory);

class ResultsWriter {
 public:
  /// With no `directory`, makes a new one under results/ from the run's name and time.
  ResultsWriter(const std::optional<std::filesystem::path>& directory, const RunInfo& info);

  [[nodiscard]] const std::filesystem::path& directory() const { return directory_; }

  /// It is with the kernel when this returns, so a killed run keeps it.
  void append(const Measurement& measurement);

  /// A new file, at `name` relative to the directory.
  [[nodiscard]] FileDescriptor create(const std::filesystem::path& name) const;

 private:
  std::filesystem::path directory_;
  FileDescriptor measurements_;
};

/// Throws InputError. A line that cannot be read is left out and listed in Run::damage.
Run read_run(const std::filesystem::path& directory);

}  // namespace gpupath::store

// What a run starts from: its config, and with --resume, the run that it goes on with.
#pragma once

#include "cli/inputs.hpp"
#include "store/results_directory.hpp"

namespace gpupath::cli {

class Resumption {
 public:
  /// Claims a stored run's directory. If the user names no config, the stored one is used.
  explicit Resumption(const RunOptions& options);

  /// For `cluster`; when resuming, for the stored one. Throws InputError, naming the change, if
  /// that would not be the same run.
  [[nodiscard]] Plan make_plan(const Words& hosts, Cluster cluster) const;

  std::optional<store::ResultsWriter> writer;
  std::optional<Run> stored;
  LoadedConfig loaded;
};

}  // namespace gpupath::cli

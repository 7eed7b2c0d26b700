// The file of `check --expect`. It has a config's form, but a test only selects stored cases: a key
// that it leaves out matches any value.
#pragma once

#include "config/config.hpp"

namespace gpupath::config {

struct ExpectedCases {
  /// Where the user wrote it.
  std::string origin;
  Expectation expectation;
  /// For each key, in lower case, the values that it allows.
  std::map<std::string, Words> allowed = {};

  /// `settings` are all of the case's, with their defaults. `host_gpus` is how many its host can
  /// use.
  [[nodiscard]] bool selects(const Case& subject, const Parameters& settings,
                             std::size_t host_gpus) const;
};

struct ExpectationFile {
  Inventory inventory;
  std::vector<ExpectedCases> tests;
};

/// Throws InputError with file, line and column.
ExpectationFile read_expectation_file(const std::string& text, const std::string& file,
                                      std::span<const BenchmarkSpec> benchmarks);

}  // namespace gpupath::config

// Reads one entry under `tests`.
#pragma once

#include <span>
#include <vector>

#include "config/config.hpp"

namespace gpupath::config {

/// What an entry takes from the rest of the config.
struct TestContext {
  std::span<const BenchmarkSpec> benchmarks;
  /// Those under `transports`.
  std::vector<Transport> defined;
  /// The config's own key; null if it has none.
  const Value* sampling = nullptr;
  std::vector<Value> hosts;
};

/// A Test for each benchmark that the entry names.
std::vector<Test> read_test_entry(const Value& entry, const TestContext& context);

/// The benchmarks that the entry names.
std::vector<BenchmarkSpec> benchmarks_of(const Value& entry, std::span<const BenchmarkSpec> all);

/// The keys that at least one of these benchmarks takes.
Words keys_of(std::span<const BenchmarkSpec> benchmarks);

/// Empty if the entry names none.
std::vector<Bytes> read_sizes(const Value& entry, const BenchmarkSpec& benchmark);

}  // namespace gpupath::config

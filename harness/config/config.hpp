// A validated config: what the user asked for, before any machine is known.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "config/value.hpp"
#include "core/benchmark_spec.hpp"

namespace gpupath::config {

struct GpuChoice {
  enum class Kind { each, sweep, all, ids };

  Kind kind = Kind::each;
  /// Ascending.
  std::vector<unsigned> ids = {};
};

/// One benchmark of one entry under `tests`. Its cases are the product of these lists.
struct Test {
  BenchmarkSpec benchmark;
  std::vector<Bytes> sizes;
  /// Every combination of the benchmark's own axes.
  std::vector<Parameters> parameters;
  Sampling sampling;

  // For Layout::pair. Empty scopes and hosts mean what the ranks allow.
  std::vector<MemoryPair> memory;
  std::vector<Transport> transports;
  std::vector<Scope> scopes;
  /// Host names, which can only be checked, and so refused, once the hosts are known.
  std::vector<Value> from;
  std::vector<Value> to;

  // For Layout::gpu_set.
  std::vector<GpuChoice> gpus;
};

struct Config {
  std::string name;
  unsigned repeats = 1;
  Seconds timeout{60};
  std::vector<Test> tests;
};

/// The text of a config, and what the command line changes in it.
struct Source {
  std::string file;
  std::string text;
  /// KEY=VALUE, from --set.
  Words assignments = {};
  /// From --transport: it replaces the transports of every test.
  std::optional<std::string> transport = {};
};

/// Throws InputError with file, line, column and a suggestion.
Config load(const Source& source, std::span<const BenchmarkSpec> benchmarks);

/// The transport that a path's own name stands for.
Transport built_in_transport(RequestedPath path);

}  // namespace gpupath::config

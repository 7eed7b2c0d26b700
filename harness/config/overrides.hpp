// --set KEY=VALUE, applied to a config before it is validated.
#pragma once

#include <span>
#include <string>

#include "config/value.hpp"
#include "model/benchmark_spec.hpp"

namespace gpupath::config {

/// KEY is a dotted path that starts with one of `top_keys` (`sampling.max_time`, `tests.0.size`),
/// or with a key of a test (`size`), which is then set in every test that takes it. VALUE is YAML.
void apply_override(Value& document, const std::string& assignment, const Words& top_keys,
                    std::span<const BenchmarkSpec> benchmarks);

/// The steps of a KEY. "tests[0].size" is another way to write "tests.0.size".
Words split_path(std::string key);

}  // namespace gpupath::config

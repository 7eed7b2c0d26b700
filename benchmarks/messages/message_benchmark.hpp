// What every benchmark of messages shares. Its axes and its demands follow from its steps.
#pragma once

#include "engine/benchmark.hpp"

namespace gpupath::benchmarks {

using Payload = MessageStep::Payload;
using Way = MessageStep::Direction;

engine::Benchmark message_benchmark(const std::string& name, Metric metric,
                                    const Exchange& exchange);

}  // namespace gpupath::benchmarks

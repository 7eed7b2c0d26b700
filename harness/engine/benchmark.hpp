// What a benchmark implements, and what the engine lends it. A benchmark knows nothing of YAML,
// sampling, verification, storage or printing.
#pragma once

#include <functional>
#include <optional>

#include "core/benchmark_spec.hpp"
#include "core/channel.hpp"
#include "cuda/device.hpp"

namespace gpupath::engine {

/// One participant's resources for one case. It owns all that it hands out.
class Workbench {
 public:
  Workbench() = default;
  Workbench(const Workbench&) = delete;
  Workbench& operator=(const Workbench&) = delete;
  virtual ~Workbench() = default;

  [[nodiscard]] virtual const Case& subject() const = 0;
  /// This participant's position in the case.
  [[nodiscard]] virtual std::size_t role() const = 0;

  /// The other rank of a pair.
  virtual Channel& peer() = 0;
  virtual cuda::Stream& stream() = 0;

  /// A buffer of the case's size, which the engine fills.
  virtual View source(MemoryKind kind) = 0;
  /// A buffer of the case's size, which the engine checks: the n-th that is asked for from
  /// `sender_role` must end up equal to that participant's n-th source.
  virtual View destination(MemoryKind kind, std::size_t sender_role) = 0;
  /// A buffer that is never checked.
  virtual View scratch(MemoryKind kind, Bytes size) = 0;
};

struct Window {
  unsigned messages = 1;
  /// Whether the engine may use fewer on a link that fewer already fill.
  bool may_shrink = false;
};

struct Body {
  /// The timed code: one operation, with this many messages in flight. It allocates, logs and
  /// verifies nothing.
  std::function<void(unsigned messages)> operate;
  std::optional<Window> window = {};
  /// How many times an operation moves size x messages bytes at once.
  unsigned directions = 1;
  /// How many transfers follow one another in `operate`. The time of one is reported.
  unsigned legs = 1;
};

struct Benchmark {
  BenchmarkSpec spec;
  Body (*prepare)(Workbench&) = nullptr;
};

}  // namespace gpupath::engine

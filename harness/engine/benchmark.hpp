// What a benchmark implements, and what the engine lends it. A benchmark knows nothing of YAML,
// sampling, verification, storage or printing.
#pragma once

#include <functional>
#include <optional>
#include <span>

#include "core/benchmark_spec.hpp"
#include "core/channel.hpp"
#include "cuda/device.hpp"

namespace gpupath::engine {

/// One participant's resources for a case of Layout::pair. It owns all that it hands out.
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

/// What each link carries when many run at once: window after window, each one acknowledged.
struct Stream {
  Window window;
  unsigned buffers = 1;
};

/// One process's resources for a local case. It owns all that it hands out.
class LocalBench {
 public:
  LocalBench() = default;
  LocalBench(const LocalBench&) = delete;
  LocalBench& operator=(const LocalBench&) = delete;
  virtual ~LocalBench() = default;

  [[nodiscard]] virtual const Case& subject() const = 0;
  /// The participants that this process runs.
  [[nodiscard]] virtual std::span<const std::size_t> roles() const = 0;

  /// On that participant's GPU, or on its NUMA side.
  virtual Buffer& allocate(std::size_t role, MemoryKind kind, Bytes size) = 0;
  /// A new one, on that participant's GPU.
  virtual cuda::Stream& stream(std::size_t role) = 0;
  /// For the rest of the case. Throws Unsupported if the GPUs cannot.
  virtual void enable_peer_access(std::size_t role, std::size_t peer) = 0;
};

/// The engine fills `from`, and checks that an operation makes `to` equal to it.
struct Transfer {
  Buffer* from;
  Buffer* to;
};

/// Operations that one thread runs back to back.
struct Flow {
  /// Flows of one name are reported as one.
  std::string name;
  /// The participant on whose CPUs it runs, and that it counts to.
  std::size_t role = 0;
  /// The timed code. It allocates, logs and verifies nothing.
  std::function<void()> operate;
  std::vector<Transfer> transfers = {};
  /// For a result that is not a copy: throws if the operations so far left a wrong one.
  std::function<void()> check = {};
};

struct Flows {
  std::vector<Flow> list;
  /// The same in every flow.
  Bytes bytes_per_operation;
  /// As in Body.
  unsigned legs = 1;
};

/// It has the function for its layout.
struct Benchmark {
  BenchmarkSpec spec;
  Body (*prepare)(Workbench&) = nullptr;
  Flows (*prepare_local)(LocalBench&) = nullptr;
  /// With Exchange::concurrent.
  Stream (*stream)(const Case&) = nullptr;
};

}  // namespace gpupath::engine

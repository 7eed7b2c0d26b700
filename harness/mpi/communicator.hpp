// A group of ranks and the collectives that the engine needs. Rank 0 is always the root.
#pragma once

#include <mpi.h>

#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "mpi/runtime.hpp"

namespace gpupath::mpi {

class Communicator {
 public:
  static Communicator world() { return Communicator(MPI_COMM_WORLD); }

  Communicator(Communicator&& other) noexcept
      : handle_(std::exchange(other.handle_, MPI_COMM_WORLD)) {}
  Communicator& operator=(Communicator&&) = delete;
  ~Communicator();

  [[nodiscard]] MPI_Comm handle() const { return handle_; }
  [[nodiscard]] int rank() const;
  [[nodiscard]] int size() const;

  /// The ranks in `members`, numbered in that order. Other ranks may name other groups, or none.
  [[nodiscard]] std::optional<Communicator> subgroup(const std::vector<int>& members) const;

  void barrier() const;
  /// A barrier that sleeps, so that waiting ranks take no CPU from those that measure.
  void idle_barrier() const;
  [[nodiscard]] int minimum(int value) const;

  [[nodiscard]] std::string broadcast_text(std::string text, int root = 0) const;
  /// Every rank's text on the root; nothing elsewhere.
  [[nodiscard]] std::vector<std::string> gather_text(const std::string& text) const;

  template <typename Value>
  requires std::is_trivially_copyable_v<Value>
  [[nodiscard]] Value broadcast(Value value) const {
    check(MPI_Bcast(&value, sizeof value, MPI_BYTE, 0, handle_), "MPI_Bcast");
    return value;
  }

  template <typename Value>
  requires std::is_trivially_copyable_v<Value>
  [[nodiscard]] std::vector<std::vector<Value>> gather(std::span<const Value> values) const {
    std::vector<std::vector<Value>> all;
    for (const auto& bytes :
         gather_text({reinterpret_cast<const char*>(values.data()), values.size_bytes()})) {
      auto& part = all.emplace_back(bytes.size() / sizeof(Value));
      if (!part.empty()) std::memcpy(static_cast<void*>(part.data()), bytes.data(), bytes.size());
    }
    return all;
  }

 private:
  explicit Communicator(MPI_Comm handle) : handle_(handle) {}

  MPI_Comm handle_;
};

}  // namespace gpupath::mpi

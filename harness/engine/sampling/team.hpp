// The processes that run one case together. This one is a process on its own, which needs no MPI.
#pragma once

#include <functional>

#include "base/text.hpp"

namespace gpupath::engine {

class Team {
 public:
  Team() = default;
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  virtual ~Team() = default;

  [[nodiscard]] virtual int rank() const { return 0; }
  /// If the step throws on any member, it throws on all.
  virtual void together(const std::function<void()>& step) const { step(); }
  /// Every member's bytes on rank 0; nothing elsewhere.
  [[nodiscard]] virtual Words gather(const std::string& bytes) const { return {bytes}; }
  /// Rank 0's value.
  [[nodiscard]] virtual int broadcast(int value) const { return value; }
};

}  // namespace gpupath::engine

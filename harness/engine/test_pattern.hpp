// The bytes that a case sends, and the check that they arrived.
#pragma once

#include <cstdint>

#include "model/memory.hpp"

namespace gpupath::engine {

/// Pseudo-random bytes that depend on the seed and on the offset, so that stale, shifted or
/// misdirected data differs from them.
class TestPattern {
 public:
  explicit TestPattern(std::uint64_t seed) : seed_(seed) {}

  void fill(Buffer& buffer) const;
  /// Fills with the complement, so that every byte that fails to arrive is wrong.
  void poison(Buffer& buffer) const;
  /// Throws, saying how, if the buffer differs from the pattern.
  void verify(const Buffer& buffer) const;

 private:
  std::uint64_t seed_;
};

}  // namespace gpupath::engine

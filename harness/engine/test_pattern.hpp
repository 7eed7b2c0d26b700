// The bytes that a case sends, and the check that they arrived.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "model/memory.hpp"

namespace gpupath::engine {

/// The SplitMix64 finaliser.
constexpr std::uint64_t mix_bits(std::uint64_t value) {
  value = (value ^ (value >> 30U)) * 0xbf58476d1ce4e5b9U;
  value = (value ^ (value >> 27U)) * 0x94d049bb133111ebU;
  return value ^ (value >> 31U);
}

/// Pseudo-random bytes that depend on the seed and on the offset, so that stale, shifted or
/// misdirected data differs from them.
class TestPattern {
 public:
  explicit TestPattern(std::uint64_t seed) : seed_(seed) {}
  /// In place of those: `period` over and over, from its byte `start`.
  TestPattern(std::vector<std::byte> period, std::size_t start)
      : period_(std::move(period)), start_(start) {}

  void fill(Buffer& buffer) const;
  /// Fills with the complement, so that every byte that fails to arrive is wrong.
  void poison(Buffer& buffer) const;
  /// Throws, saying how, if the buffer differs from the pattern.
  void verify(const Buffer& buffer) const;

 private:
  using Visitor = std::function<void(std::size_t offset, std::span<const std::byte> bytes)>;
  /// Visits each chunk of the pattern, XORed with `mask`.
  void generate(std::uint64_t mask, Bytes size, const Visitor& visit) const;

  std::uint64_t seed_ = 0;
  std::vector<std::byte> period_;
  std::size_t start_ = 0;
};

}  // namespace gpupath::engine

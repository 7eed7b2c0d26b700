#include "engine/test_pattern.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <vector>

#include "model/reason.hpp"

namespace gpupath::engine {
namespace {

/// Bounds the host memory needed to check a large device buffer.
constexpr std::size_t chunk_size = 1U << 20U;

/// The SplitMix64 finaliser.
std::uint64_t mix(std::uint64_t value) {
  value = (value ^ (value >> 30U)) * 0xbf58476d1ce4e5b9U;
  value = (value ^ (value >> 27U)) * 0x94d049bb133111ebU;
  return value ^ (value >> 31U);
}

/// Calls `visit(offset, bytes)` with each chunk of the pattern, XORed with `mask`.
template <typename Visit>
void generate(std::uint64_t seed, std::uint64_t mask, Bytes size, Visit visit) {
  constexpr std::size_t word = sizeof(std::uint64_t);
  std::vector<std::uint64_t> words((std::min<std::size_t>(size.count, chunk_size) + word - 1) /
                                   word);
  const auto base = mix(seed + 1);
  for (std::size_t offset = 0; offset < size.count; offset += chunk_size) {
    for (std::size_t i = 0; i < words.size(); ++i) words[i] = mix(base + offset / word + i) ^ mask;
    const auto length = std::min<std::size_t>(chunk_size, size.count - offset);
    visit(offset, std::as_bytes(std::span(words)).first(length));
  }
}

void write_pattern(Buffer& buffer, std::uint64_t seed, std::uint64_t mask) {
  generate(seed, mask, buffer.view().size,
           [&](std::size_t offset, auto bytes) { buffer.write(offset, bytes); });
}

}  // namespace

void TestPattern::fill(Buffer& buffer) const {
  write_pattern(buffer, seed_, 0);
}

void TestPattern::poison(Buffer& buffer) const {
  write_pattern(buffer, seed_, ~std::uint64_t{0});
}

void TestPattern::verify(const Buffer& buffer) const {
  const auto size = buffer.view().size;
  std::vector<std::byte> found;
  std::size_t wrong = 0;
  std::size_t first_wrong = 0;
  generate(seed_, 0, size, [&](std::size_t offset, auto expected) {
    found.resize(expected.size());
    buffer.read(offset, found);
    if (std::memcmp(found.data(), expected.data(), found.size()) == 0) return;
    for (std::size_t i = 0; i < found.size(); ++i) {
      if (found[i] != expected[i] && wrong++ == 0) first_wrong = offset + i;
    }
  });
  if (wrong == 0) return;
  throw CaseError(fmt::format("corrupt data arrived: {} of {} bytes wrong, the first at offset {}",
                              wrong, size.count, first_wrong),
                  Cause::corrupt_data);
}

}  // namespace gpupath::engine

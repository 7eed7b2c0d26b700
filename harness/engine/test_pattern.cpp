#include "engine/test_pattern.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "model/reason.hpp"

namespace gpupath::engine {
namespace {

/// Bounds the host memory needed to check a large device buffer.
constexpr std::size_t chunk_size = 1U << 20U;

}  // namespace

void TestPattern::generate(std::uint64_t mask, Bytes size, const Visitor& visit) const {
  constexpr std::size_t word = sizeof(std::uint64_t);
  std::vector<std::uint64_t> words((std::min<std::size_t>(size.count, chunk_size) + word - 1) /
                                   word);
  const auto base = mix_bits(seed_ + 1);
  for (std::size_t offset = 0; offset < size.count; offset += chunk_size) {
    const auto bytes = std::as_writable_bytes(std::span(words))
                           .first(std::min<std::size_t>(chunk_size, size.count - offset));
    if (period_.empty()) {
      for (std::size_t i = 0; i < words.size(); ++i)
        words[i] = mix_bits(base + offset / word + i) ^ mask;
    } else {
      for (std::size_t done = 0; done < bytes.size();) {
        const auto at = (start_ + offset + done) % period_.size();
        const auto length = std::min(period_.size() - at, bytes.size() - done);
        std::memcpy(&bytes[done], &period_[at], length);
        done += length;
      }
      for (auto& each : words) each ^= mask;
    }
    visit(offset, bytes);
  }
}

void TestPattern::fill(Buffer& buffer) const {
  generate(0, buffer.view().size, std::bind_front(&Buffer::write, &buffer));
}

void TestPattern::poison(Buffer& buffer) const {
  generate(~std::uint64_t{0}, buffer.view().size, std::bind_front(&Buffer::write, &buffer));
}

void TestPattern::verify(const Buffer& buffer) const {
  const auto size = buffer.view().size;
  std::vector<std::byte> found;
  std::size_t wrong = 0;
  std::size_t first_wrong = 0;
  generate(0, size, [&](std::size_t offset, auto expected) {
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

#include "core/memory.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <cstring>

#include "core/files.hpp"

namespace gpupath {
namespace {

/// OSU's letters, in the order of MemoryKind.
constexpr std::string_view letters = "HDM";

}  // namespace

MemoryPair parse_memory_pair(std::string_view text) {
  auto typed = lowercase(text);
  std::erase_if(typed, [](char letter) { return letter == '-' || letter == ' '; });
  Words valid;
  for (std::size_t sender = 0; sender < letters.size(); ++sender) {
    for (std::size_t receiver = 0; receiver < letters.size(); ++receiver) {
      const MemoryPair pair{static_cast<MemoryKind>(sender), static_cast<MemoryKind>(receiver)};
      if (typed == lowercase(std::string{letters[sender], letters[receiver]})) return pair;
      valid.push_back(name_of(pair));
    }
  }
  throw InputError(unknown_word("memory", text, valid));
}

std::string name_of(MemoryPair pair) {
  return {letters.at(static_cast<std::size_t>(pair.sender)), '-',
          letters.at(static_cast<std::size_t>(pair.receiver))};
}

void AddressableBuffer::write(std::size_t offset, std::span<const std::byte> bytes) {
  std::memcpy(static_cast<std::byte*>(view().address) + offset, bytes.data(), bytes.size());
}

void AddressableBuffer::read(std::size_t offset, std::span<std::byte> bytes) const {
  std::memcpy(bytes.data(), static_cast<const std::byte*>(view().address) + offset, bytes.size());
}

HostBuffer::HostBuffer(Bytes size)
    : view_{::mmap(nullptr, size.count, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
            size} {
  if (view_.address == MAP_FAILED) {
    throw Unsupported(
        fmt::format("cannot allocate {} of host memory: {}", format_bytes(size), errno_text()));
  }
}

HostBuffer::~HostBuffer() {
  ::munmap(view_.address, view_.size.count);
}

}  // namespace gpupath

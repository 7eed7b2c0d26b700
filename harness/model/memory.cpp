#include "model/memory.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <cstring>

#include "base/files.hpp"
#include "model/reason.hpp"

namespace gpupath {
namespace {

constexpr std::array letters{std::pair{MemoryKind::host, 'H'}, std::pair{MemoryKind::device, 'D'},
                             std::pair{MemoryKind::managed, 'M'}};

}  // namespace

char letter_of(MemoryKind kind) {
  const auto* const found = std::ranges::find(letters, kind, &std::pair<MemoryKind, char>::first);
  return found != letters.end() ? found->second : '?';
}

MemoryPair parse_memory_pair(std::string_view text) {
  auto typed = lowercase(text);
  std::erase_if(typed, [](char letter) { return letter == '-' || letter == ' '; });
  Words valid;
  for (const auto& sender : letters) {
    for (const auto& receiver : letters) {
      const MemoryPair pair{sender.first, receiver.first};
      if (typed == lowercase(std::string{sender.second, receiver.second})) return pair;
      valid.push_back(name_of(pair));
    }
  }
  throw InputError(unknown_word("memory", text, valid));
}

MemoryPair parse_memory(std::string_view text) {
  if (trim(text).size() != 1) return parse_memory_pair(text);
  const auto kind = letters.at(find_word("memory", trim(text), {"H", "D", "M"})).first;
  return {kind, kind};
}

std::string name_of(MemoryPair pair) {
  return {letter_of(pair.sender), '-', letter_of(pair.receiver)};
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

std::unique_ptr<Buffer> message_buffer(Bytes size) {
  auto buffer = std::make_unique<HostBuffer>(size);
  std::memset(buffer->view().address, 0, size.count);
  return buffer;
}

HostBuffer::~HostBuffer() {
  ::munmap(view_.address, view_.size.count);
}

}  // namespace gpupath

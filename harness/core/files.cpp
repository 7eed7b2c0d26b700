#include "core/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "core/errors.hpp"
#include "core/text.hpp"

namespace gpupath {
namespace {

void append_utf8(std::string& text, char32_t code) {
  const int tail = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  constexpr std::array<char32_t, 4> lead{0x00, 0xc0, 0xe0, 0xf0};
  text += static_cast<char>(lead.at(static_cast<std::size_t>(tail)) | (code >> (6 * tail)));
  for (int i = tail - 1; i >= 0; --i) text += static_cast<char>(0x80 | ((code >> (6 * i)) & 0x3f));
}

/// Windows PowerShell saves redirected output as UTF-16.
std::string from_utf16(std::string_view bytes, bool big_endian) {
  const auto unit = [&](std::size_t at) -> char32_t {
    const auto high = static_cast<unsigned char>(bytes[at + (big_endian ? 0 : 1)]);
    return high * 256U + static_cast<unsigned char>(bytes[at + (big_endian ? 1 : 0)]);
  };
  std::string text;
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
    char32_t code = unit(at);
    if ((code & 0xfc00) == 0xd800 && at + 3 < bytes.size()) {
      at += 2;
      code = 0x10000 + ((code & 0x3ff) << 10) + (unit(at) & 0x3ff);
    }
    append_utf8(text, code);
  }
  return text;
}

std::string without_byte_order_mark(std::string_view bytes) {
  if (bytes.starts_with("\xff\xfe")) return from_utf16(bytes.substr(2), false);
  if (bytes.starts_with("\xfe\xff")) return from_utf16(bytes.substr(2), true);
  return std::string(bytes.starts_with("\xef\xbb\xbf") ? bytes.substr(3) : bytes);
}

std::string with_unix_line_ends(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  char previous = 0;
  for (const char letter : text) {
    if (letter != '\n' || previous != '\r') result += letter == '\r' ? '\n' : letter;
    previous = letter;
  }
  return result;
}

}  // namespace

std::string read_text_file(const std::filesystem::path& path, std::string_view what, Bytes limit) {
  const auto refusal = [&](const std::string& cause) {
    return InputError(fmt::format("cannot read the {} {}: {}", what, quote(path.string()), cause));
  };
  const FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.is_open()) throw refusal(errno_text());
  std::string bytes;
  std::array<char, 65536> block{};
  while (const auto count = ::read(file.number(), block.data(), block.size())) {
    if (count < 0) throw refusal(errno_text());
    bytes.append(block.data(), static_cast<std::size_t>(count));
    if (bytes.size() > limit.count) throw refusal("it is larger than " + format_bytes(limit));
  }
  auto text = with_unix_line_ends(without_byte_order_mark(bytes));
  if (text.find('\0') != std::string::npos) throw refusal("it is not a text file");
  return text;
}

std::string errno_text() {
  return std::generic_category().message(errno);
}

Pipe::Pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw EnvironmentError("pipe: " + errno_text());
  read = FileDescriptor(ends[0]);
  write = FileDescriptor(ends[1]);
}

void FileDescriptor::close() {
  if (is_open()) ::close(std::exchange(number_, -1));
}

void FileDescriptor::write(std::string_view text, std::string_view what) const {
  while (!text.empty()) {
    const auto count = ::write(number_, text.data(), text.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw EnvironmentError(fmt::format("cannot write {}: {}", what, errno_text()));
    text.remove_prefix(static_cast<std::size_t>(count));
  }
}

}  // namespace gpupath

#include "base/files.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fcntl.h>
#include <fmt/format.h>
#include <iconv.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace gpupath {

namespace {

std::string from_utf16(std::string& bytes) {
  const std::unique_ptr<void, int (*)(iconv_t)> converter(::iconv_open("UTF-8//IGNORE", "UTF-16"),
                                                          ::iconv_close);
  std::string text(2 * bytes.size(), '\0');
  auto* in = bytes.data();
  auto* out = text.data();
  auto in_left = bytes.size();
  auto out_left = text.size();
  ::iconv(converter.get(), &in, &in_left, &out, &out_left);
  return text.erase(text.size() - out_left);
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
  // Windows PowerShell saves redirected output as UTF-16, with a mark that names the byte order.
  auto text = bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff") ? from_utf16(bytes)
                                                                             : std::move(bytes);
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  boost::replace_all(text, "\r\n", "\n");
  std::ranges::replace(text, '\r', '\n');
  if (text.find('\0') != std::string::npos) throw refusal("it is not a text file");
  return text;
}

void replace_file(const std::filesystem::path& path, std::string_view text) {
  namespace fs = std::filesystem;
  const auto name = quote(path.string());
  std::error_code error;
  const auto before = fs::status(path, error);
  // A device or a pipe can only be written to.
  const bool in_place = exists(before) && !is_regular_file(before);
  const auto target = is_regular_file(before) ? fs::canonical(path) : path;
  const auto draft =
      in_place ? path : target.parent_path() / fmt::format(".gpupath-{}.new", ::getpid());
  const FileDescriptor file(::open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file.is_open())
    throw InputError(
        fmt::format("cannot create {}: {}; choose another name with -o", name, errno_text()));
  if (in_place) return file.write(text, name);
  try {
    file.write(text, name);
    if (is_regular_file(before)) fs::permissions(draft, before.permissions(), error);
    if (::fsync(file.number()) != 0 || ::rename(draft.c_str(), target.c_str()) != 0)
      throw EnvironmentError(fmt::format("cannot write {}: {}", name, errno_text()));
  } catch (const EnvironmentError&) {
    fs::remove(draft, error);
    throw;
  }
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

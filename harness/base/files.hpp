// Reading whole text files, and owning file descriptors.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

#include "base/units.hpp"

namespace gpupath {

/// The file as UTF-8 with LF line ends, whatever byte-order mark and line ends it was saved with.
/// Throws InputError, naming the file as `what`.
std::string read_text_file(const std::filesystem::path& path, std::string_view what, Bytes limit);

/// The file holds all of `text`, or else what it held before. Throws InputError if it cannot be
/// made, and EnvironmentError if it cannot be written.
void replace_file(const std::filesystem::path& path, std::string_view text);

/// The system's words for the current errno.
std::string errno_text();

class FileDescriptor {
 public:
  FileDescriptor() = default;
  explicit FileDescriptor(int number) : number_(number) {}
  FileDescriptor(FileDescriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~FileDescriptor() { close(); }

  [[nodiscard]] int number() const { return number_; }
  [[nodiscard]] bool is_open() const { return number_ >= 0; }
  void close();

  /// Writes all of `text`, unbuffered. Throws EnvironmentError, naming the target as `what`.
  void write(std::string_view text, std::string_view what) const;

 private:
  int number_ = -1;
};

/// Both ends close on exec. Throws EnvironmentError.
struct Pipe {
  Pipe();

  FileDescriptor read;
  FileDescriptor write;
};

}  // namespace gpupath

#include <fcntl.h>
#include <fmt/format.h>

#include <cctype>

#include "core/serialization.hpp"
#include "store/results_directory.hpp"

namespace gpupath::store {
namespace {

namespace fs = std::filesystem;

/// Returns whether it is new.
bool make_directory(const fs::path& directory) {
  std::error_code error;
  const bool made = fs::create_directories(directory, error);
  if (error) {
    throw InputError(
        fmt::format("cannot create the results directory {}: {}; choose another with -o",
                    quote(directory.string()), error.message()));
  }
  return made;
}

fs::path make_default_directory(const RunInfo& info) {
  std::string stem;
  for (const char letter : info.name.substr(0, 64)) {
    stem += std::isalnum(static_cast<unsigned char>(letter)) != 0 ? letter : '-';
  }
  auto time = info.started;
  std::erase_if(time, [](char letter) { return letter == '-' || letter == ':'; });
  const auto base = fmt::format("results/{}-{}", stem, time);
  fs::path directory = base;
  for (int attempt = 2; !make_directory(directory); ++attempt) {
    directory = fmt::format("{}-{}", base, attempt);
  }
  return directory;
}

}  // namespace

void require_unused(const fs::path& directory) {
  std::error_code error;
  if (!fs::exists(directory, error)) return;
  if (!fs::is_directory(directory, error) || !fs::is_empty(directory, error)) {
    throw InputError(
        fmt::format("{} exists and is not an empty directory; a run never overwrites, so choose "
                    "another with -o",
                    quote(directory.string())));
  }
}

ResultsWriter::ResultsWriter(const std::optional<fs::path>& directory, const RunInfo& info) {
  if (directory) {
    require_unused(*directory);
    make_directory(*directory);
  }
  directory_ = directory ? *directory : make_default_directory(info);
  create("run.json").write(encode(info) + "\n", (directory_ / "run.json").string());
  measurements_ = create("measurements.jsonl");
  make_directory(directory_ / "logs");
}

void ResultsWriter::append(const Measurement& measurement) {
  measurements_.write(encode(measurement) + "\n", (directory_ / "measurements.jsonl").string());
}

FileDescriptor ResultsWriter::create(const fs::path& name) const {
  const auto path = directory_ / name;
  FileDescriptor file(
      ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0666));
  if (!file.is_open()) {
    throw EnvironmentError(fmt::format("cannot create {}: {}", quote(path.string()), errno_text()));
  }
  return file;
}

}  // namespace gpupath::store

#include "cli/osu_arguments.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "benchmarks/registry.hpp"
#include "model/benchmark_spec.hpp"

namespace gpupath::cli {

Words with_osu_spellings(Words arguments) {
  if (arguments.empty() || benchmarks::find(arguments[0]) == nullptr) {
    return arguments;
  }
  for (auto& word : arguments) {
    if (word == "-z" || word == "--tail-lat") word = "-z50,90,99";
    if (word.starts_with("--tail-lat=")) word = "-z" + word.substr(word.find('=') + 1);
    if (word.starts_with("-z")) word = "--percentiles=" + word.substr(2);
  }
  return arguments;
}

void read_osu_sizes(const std::string& text, DropInOptions& options) {
  auto ends = split(text, ':');
  if (ends.size() == 1) ends.insert(ends.begin(), "");
  if (ends.size() != 2 || (ends[0].empty() && ends[1].empty())) {
    throw InputError(fmt::format("{} is not MAX or MIN:MAX", quote(text)));
  }
  // OSU 7 starts at 1 B when it is asked for 0.
  if (!ends[0].empty()) options.smallest = std::max(Bytes{1}, parse_bytes(ends[0]));
  if (!ends[1].empty()) options.largest = parse_bytes(ends[1]);
  if (options.largest > largest_message) throw InputError("an MPI message must be under 2 GiB");
  if (options.smallest > options.largest) {
    throw InputError(fmt::format("the smallest size, {}, is above the largest, {}",
                                 format_bytes(options.smallest), format_bytes(options.largest)));
  }
}

MemoryPair read_osu_buffers(const Words& letters) {
  if (letters.empty()) return {};
  for (const auto& letter : letters) {
    if (letters.size() == 2 && (letter == "MD" || letter == "MH")) {
      throw InputError(fmt::format(
          "OSU's {} moves managed pages inside its timed loop, which gpupath does not do; "
          "M sends managed memory as it lies",
          letter));
    }
  }
  if (letters.size() > 2 || (letters.size() == 1 && letters[0].size() == 1)) {
    throw InputError("name the memory of both ranks, as in 'D H', or of neither");
  }
  return parse_memory_pair(join(letters, "-"));
}

}  // namespace gpupath::cli

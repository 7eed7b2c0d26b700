// libFuzzer's entry points. scripts/fuzz sets the variables.
#include <filesystem>
#include <fstream>

#include "base/environment.hpp"
#include "base/names.hpp"
#include "parsers.hpp"

namespace {

/// It also puts its examples into the corpus.
gpupath::fuzz::Parser chosen_parser() {
  const auto environment = gpupath::process_environment();
  const auto all = gpupath::fuzz::parsers();
  gpupath::Words names;
  for (const auto& each : all) names.push_back(each.name);
  const auto& parser = all[gpupath::find_word("parser", environment.at("FUZZ_PARSER"), names)];
  for (std::size_t i = 0; i < parser.examples.size(); ++i)
    std::ofstream(std::filesystem::path(environment.at("FUZZ_CORPUS")) / std::to_string(i),
                  std::ios::binary)
        << parser.examples[i];
  return parser;
}

gpupath::fuzz::Parser parser;

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*words*/) {
  parser = chosen_parser();
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  try {
    parser.feed({bytes, size});
  } catch (const gpupath::InputError&) {
    // A refusal is a right answer.
  }
  return 0;
}

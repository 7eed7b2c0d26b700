// Every parser that gpupath has, with what it feeds. Both libFuzzer and a seeded test drive them.
#pragma once

#include "base/text.hpp"

namespace gpupath::fuzz {

struct Parser {
  std::string name;
  /// For any text it returns, or throws InputError.
  void (*feed)(const std::string& text);
  /// Texts that it accepts.
  Words examples;
};

std::vector<Parser> parsers();

/// Each ends in a line end.
std::vector<std::string> paste_examples();

}  // namespace gpupath::fuzz

// A YAML document as a plain tree in which every value knows where the user wrote it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/errors.hpp"
#include "core/text.hpp"

namespace gpupath::config {

struct Entry;

struct Value {
  enum class Kind { empty, scalar, list, map };

  Kind kind = Kind::empty;
  /// "file:line:column", or the --set flag that gave it.
  std::string origin;
  std::string text = {};
  std::vector<Value> items = {};
  std::vector<Entry> entries = {};

  /// Throws InputError, with the origin first.
  [[noreturn]] void refuse(std::string_view message) const;

  /// The value of a map's key, in any letter case; null if there is none.
  [[nodiscard]] const Value* find(std::string_view key) const;
  [[nodiscard]] Value* find(std::string_view key);

  /// Refuses anything but a map that has only the `valid` keys.
  void require_map(std::string_view what, const Words& valid) const;

  /// An axis: a list's items, or the value itself.
  [[nodiscard]] std::vector<Value> as_list() const;

  /// Refuses anything but a scalar.
  [[nodiscard]] const std::string& scalar() const;

  /// `parser(text)`, with this value's origin put before any InputError.
  template <typename Parser>
  auto parse(Parser parser) const {
    const auto& word = scalar();
    try {
      return parser(word);
    } catch (const InputError& error) {
      const bool meant_list = word.find(',') != std::string::npos;
      refuse(error.what() + std::string(meant_list ? ". A list goes in brackets: [a, b]" : ""));
    }
  }
};

struct Entry {
  Value key;
  Value value;
};

/// Resolves aliases and merge keys, and refuses duplicate keys.
Value parse_yaml(const std::string& text, const std::string& file);

/// The same for text that came from a flag, all of which has `origin`.
Value parse_yaml_argument(const std::string& text, const std::string& origin);

}  // namespace gpupath::config

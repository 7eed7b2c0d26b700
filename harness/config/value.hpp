// A YAML document as a plain tree in which every value knows where the user wrote it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/errors.hpp"
#include "base/names.hpp"

namespace gpupath::config {

/// A template, so that a Value can hold a list of them before it is complete.
template <typename Item>
struct KeyAndValue {
  Item key;
  Item value;
};

struct Value;
using Entry = KeyAndValue<Value>;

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

/// `read` applied to each value of the axis `key`; `fallback` if the map lacks the key.
template <typename Item, typename Read>
std::vector<Item> read_values(const Value& map, std::string_view key, std::vector<Item> fallback,
                              Read read) {
  const auto* axis = map.find(key);
  if (axis == nullptr) return fallback;
  std::vector<Item> items;
  for (const auto& value : axis->as_list()) items.push_back(read(value));
  return items;
}

/// The same for an axis of single words, whose text goes to `parser`.
template <typename Item, typename Parser>
std::vector<Item> read_axis(const Value& map, std::string_view key, std::vector<Item> fallback,
                            Parser parser) {
  return read_values(map, key, std::move(fallback),
                     [&](const Value& value) { return value.parse(parser); });
}

/// The same for an axis whose words are those of an enum, with its first as the default.
template <Named Enum>
std::vector<Enum> read_words(const Value& map, std::string_view key,
                             std::vector<Enum> fallback = {Enum{}}) {
  return read_axis(map, key, std::move(fallback),
                   [&](auto& word) { return parse_name<Enum>(key, word); });
}

/// Resolves aliases and merge keys, and refuses duplicate keys.
Value parse_yaml(const std::string& text, const std::string& file);

/// The same for text that came from a flag, all of which has `origin`.
Value parse_yaml_argument(const std::string& text, const std::string& origin);

/// Without comments or aliases. With `one_line`, as for a flag.
std::string write_yaml(const Value& value, bool one_line = false);

}  // namespace gpupath::config

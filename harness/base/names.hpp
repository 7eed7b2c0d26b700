// The words for the values of an enum. To give an enum words, declare
// `constexpr auto names(TheEnum)` beside it, listing them in the order of its values.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace gpupath {

template <typename... Text>
constexpr auto in_order(Text... words) {
  return std::array<std::string_view, sizeof...(words)>{words...};
}

template <typename Enum>
concept Named = requires(Enum value) {
  names(value);
};

template <Named Enum>
std::string name_of(Enum value) {
  return std::string(names(value).at(static_cast<std::size_t>(value)));
}

template <Named Enum>
Words all_names() {
  const auto words = names(Enum{});
  return {words.begin(), words.end()};
}

/// Where `value` stands in `order`, for values that have a rank.
template <typename Enum>
constexpr std::ptrdiff_t position_in(std::initializer_list<Enum> order, Enum value) {
  return std::ranges::find(order, value) - order.begin();
}

/// Where `word` stands in `valid`, ignoring letter case. Throws InputError with a suggestion.
inline std::size_t find_word(std::string_view what, std::string_view word, const Words& valid) {
  for (std::size_t i = 0; i < valid.size(); ++i) {
    if (lowercase(valid[i]) == lowercase(word)) return i;
  }
  throw InputError(unknown_word(what, word, valid));
}

template <Named Enum>
Enum parse_name(std::string_view what, std::string_view word) {
  return static_cast<Enum>(find_word(what, word, all_names<Enum>()));
}

/// The value that goes with `word`. Throws InputError with a suggestion.
template <typename Value>
Value parse_word(std::string_view what, std::string_view word,
                 std::initializer_list<std::pair<const char*, Value>> choices) {
  Words valid;
  for (const auto& each : choices) valid.emplace_back(each.first);
  return choices.begin()[find_word(what, word, valid)].second;
}

}  // namespace gpupath

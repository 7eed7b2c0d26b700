#include "model/hardware/counters.hpp"

namespace gpupath {

std::uint64_t& Counts::operator[](Counter kind) {
  static constexpr auto places = [] {
    constexpr auto words = names(Counter{});
    std::array<std::ptrdiff_t, words.size()> all{};
    for (std::size_t i = 0; i < words.size(); ++i)
      all.at(i) = std::ranges::count_if(words, [&](auto other) { return other < words.at(i); });
    return all;
  }();
  const auto place_of = [](Counter each) { return places.at(static_cast<std::size_t>(each)); };
  auto* entry = begin();
  while (entry != end() && place_of(entry->first) < place_of(kind)) ++entry;
  if (entry == end() || entry->first != kind) {
    std::move_backward(entry, end(), end() + 1);
    *entry = {kind, 0};
    ++size_;
  }
  return entry->second;
}

Counts& Counts::operator+=(const Counts& more) {
  for (const auto& [kind, count] : more) (*this)[kind] += count;
  return *this;
}

}  // namespace gpupath

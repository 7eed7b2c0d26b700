// What the network devices of a host counted during a case.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "base/names.hpp"

namespace gpupath {

enum class Counter {
  tx_bytes,
  rx_bytes,
  tx_packets,
  retransmits,
  sequence_errors,
  drops,
  pauses,
  ecn_marks,
  cnps,
  symbol_errors,
  link_downs
};
constexpr auto names(Counter /*tag*/) {
  return in_order("tx_bytes", "rx_bytes", "tx_packets", "retransmits", "sequence_errors", "drops",
                  "pauses", "ecn_marks", "cnps", "symbol_errors", "link_downs");
}

constexpr bool counts_traffic(Counter kind) {
  return kind == Counter::tx_bytes || kind == Counter::rx_bytes || kind == Counter::tx_packets;
}

constexpr bool counts_bytes(Counter kind) {
  return kind == Counter::tx_bytes || kind == Counter::rx_bytes;
}

/// A count of each kind, in the order of their names, as they are stored. One that could not be
/// read is absent, not zero. It allocates nothing, since a large run has ten million.
class Counts {
 public:
  using Entry = std::pair<Counter, std::uint64_t>;

  Counts() = default;
  Counts(std::initializer_list<Entry> entries) {
    for (const auto& [kind, count] : entries) (*this)[kind] = count;
  }

  [[nodiscard]] const Entry* begin() const { return entries_.data(); }
  [[nodiscard]] const Entry* end() const { return begin() + size_; }
  Entry* begin() { return entries_.data(); }
  Entry* end() { return begin() + size_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }

  [[nodiscard]] std::optional<std::uint64_t> find(Counter kind) const {
    for (const auto& entry : *this) {
      if (entry.first == kind) return entry.second;
    }
    return std::nullopt;
  }
  /// One that is absent starts at zero.
  std::uint64_t& operator[](Counter kind);
  Counts& operator+=(const Counts& more);
  bool operator==(const Counts& other) const { return std::ranges::equal(*this, other); }

 private:
  std::array<Entry, names(Counter{}).size()> entries_ = {};
  std::size_t size_ = 0;
};

/// By device: a verbs port as "mlx5_0:1", an IP interface, "tcp" for the host's TCP stack, or
/// `own_sockets`.
using PortCounts = std::map<std::string, Counts>;

/// The TCP sockets of one rank. Every other device also counts what other programs do.
constexpr const char* own_sockets = "sockets";

inline bool is_verbs_port(std::string_view device) {
  return contains(device, ":");
}

}  // namespace gpupath

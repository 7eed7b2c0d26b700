// Which hosts the bad pairs of a test point at. One bad pair does not show which end is at fault.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace gpupath::analysis {

/// One pair, judged by one criterion.
struct Edge {
  /// The sender and the receiver.
  std::array<std::uint32_t, 2> ends;
  /// Its position among the test's cells.
  std::uint32_t cell = 0;
  bool bad = false;
  /// Whether it was slow beside other pairs, and was not measured alone.
  bool unconfirmed = false;
  bool retested = false;
};

/// A host as a sender, or as a receiver.
struct Tally {
  std::size_t good = 0;
  std::size_t bad = 0;
  /// Of the good ones, those that were slow at first, and normal alone.
  std::size_t recovered = 0;
};

/// For each host and role. With `either_way`, both roles hold the sum.
std::vector<std::array<Tally, 2>> tally_edges(std::span<const Edge> edges, std::size_t hosts,
                                              bool either_way);

struct Suspect {
  enum class Kind {
    /// Bad with most partners, which are good with others.
    proven,
    /// The same, but only in rounds, where an uplink may have been shared.
    unconfirmed,
    /// Good with another suspect, so that what joins them to the rest may be at fault.
    in_group,
  };
  std::uint32_t host = 0;
  Kind kind = Kind::proven;
  /// As a sender, and as a receiver.
  std::array<bool, 2> roles = {};
  /// The cells of its bad edges.
  std::vector<std::uint32_t> cells = {};
  std::size_t partners = 0;
};

/// With `either_way`, it does not matter which end sends.
std::vector<Suspect> find_suspects(std::span<const Edge> edges, std::size_t hosts, bool either_way);

}  // namespace gpupath::analysis

// What differed between two machines, in words, ranked by how well it fits the cases that changed.
#pragma once

#include "analysis/compare/fleet.hpp"

namespace gpupath::report {

/// What a difference in --label is called.
constexpr const char* users_note = "note";

struct Difference {
  std::string what;
  std::string base;
  std::string other;
  /// The hosts of the other side that it holds for; none if it is not of hosts.
  Words hosts = {};
  /// How many of the cases that changed it can bear on.
  std::size_t bears_on = 0;
  /// Whether the ceiling that it sets moved with such a case.
  bool moves_ceiling = false;
};

/// The most likely cause first.
std::vector<Difference> differences_of(const compare::Comparison& comparison);
/// For each of the fleet's outliers, against a typical host.
std::vector<std::vector<Difference>> differences_of(const compare::Fleet& fleet);

}  // namespace gpupath::report

// Pairs the cases of two sides.
#pragma once

#include "analysis/compare/observation.hpp"

namespace gpupath::compare {

struct Matching {
  Naming naming;
  std::vector<Observation> base;
  std::vector<Observation> other;
  /// Positions in those two, of cases that both measured; in the base's order.
  std::vector<std::pair<std::size_t, std::size_t>> pairs;
};

/// By the naming under which the sides have most in common. What finds no exact partner may take
/// the only one over another transport, or of another tool. Sides that took turns and have
/// nothing in common are matched `in_order`, since their settings are what is compared.
Matching match_cases(const Side& base, const Side& other, bool in_order = false);

}  // namespace gpupath::compare

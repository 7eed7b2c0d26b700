// The most that several flows can carry together.
#pragma once

#include "analysis/ceilings/hops.hpp"

namespace gpupath::analysis {

/// Those of one flow that have a rate.
using KnownHops = std::vector<const Hop*>;

struct Cut {
  double rate = 0;
  const Hop* narrowest = nullptr;
};

/// Hops that every flow crosses one of carry at least what all flows do together. They are chosen
/// by the least rate for each flow not yet accounted for. Every flow must have a known hop.
Cut cut_through(const std::vector<KnownHops>& flows, double Rates::*part);

inline Rates rates_through(const std::vector<KnownHops>& flows) {
  return {cut_through(flows, &Rates::low).rate, cut_through(flows, &Rates::high).rate,
          cut_through(flows, &Rates::capable).rate, cut_through(flows, &Rates::normal).rate};
}

}  // namespace gpupath::analysis

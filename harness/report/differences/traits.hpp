// What can set one machine apart from another.
#pragma once

#include "analysis/figures/summary.hpp"

namespace gpupath::report {

struct Trait {
  /// The cases that it can bear on.
  enum class Area { any, gpu, messages, network };

  std::string name;
  std::string value;
  /// From 0 to 1: how often such a difference is the cause of a change.
  double weight = 0;
  Area area = Area::any;
  /// "GPU0" or a NIC's name, if it is of one device.
  std::string device = {};
  /// The hop whose rate it sets.
  std::optional<HopKind> hop = {};
  /// Whether a side that lacks it did not set it. Anything else that is missing could not be read.
  bool is_a_setting = false;
};

/// For each host: its `traits_of`, and its links, layout and what stands in the way of peer
/// traffic. What is not known is left out.
std::vector<std::vector<Trait>> detailed_traits(const analysis::Summary& summary);

}  // namespace gpupath::report

// What differed between two sides, ranked by how well it fits the cases that changed.
#pragma once

#include "analysis/compare/comparison.hpp"
#include "analysis/compare/traits.hpp"

namespace gpupath::compare {

struct HostTraits {
  /// Empty for the traits of the runs themselves.
  std::string host;
  /// By name. Where a side's runs differ, the value lists them all.
  std::map<std::string, analysis::Trait> traits;
};
/// By `Naming::slot`; the runs' own are under nothing.
using SideTraits = std::map<std::optional<std::string>, HostTraits>;

SideTraits traits_of(const Side& side, Naming naming);

std::vector<Difference> differences_between(const SideTraits& base, const SideTraits& other,
                                            const std::vector<ComparedCase>& cases);

}  // namespace gpupath::compare

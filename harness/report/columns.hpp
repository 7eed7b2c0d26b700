// The fields of a case that CSV and JSON share. Their names are a contract: add, but never change.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "analysis/summary.hpp"

namespace gpupath::report {

struct Field {
  /// The first alternative is for what does not apply.
  using Content = std::variant<std::monostate, std::string, std::uint64_t, double, bool,
                               std::vector<double>, std::vector<unsigned>>;

  std::string_view name;
  Content content;
};

/// The same names, in the same order, for every case.
std::vector<Field> fields_of(const RunInfo& info, const analysis::CaseResult& result);

/// Each flow's part of the median, so that they add up to it.
std::vector<double> flow_figures(const analysis::Figures& figures);

}  // namespace gpupath::report

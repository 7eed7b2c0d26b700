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
                               std::vector<double>, std::vector<unsigned>, Words>;

  std::string_view name;
  Content content;
};

/// The same names, in the same order, for every case.
std::vector<Field> fields_of(const RunInfo& info, const analysis::CaseResult& result);

/// `settings_of`, with the defaults of those that apply.
Parameters all_settings_of(const Case& subject);

/// The parts of a concurrent bandwidth: each GPU's in a set of them, else each flow's.
std::vector<double> shares_of(const analysis::CaseResult& result);

/// Of a load's rate, once divided by 10^9.
std::string load_unit(const Case& subject);

}  // namespace gpupath::report

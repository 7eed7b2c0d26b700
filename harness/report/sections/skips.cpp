#include "report/sections/skips.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace gpupath::report {
namespace {

std::string list_cases(const std::vector<const Case*>& cases, bool in_full) {
  // A few are named in full, so that a broken pair can be read off.
  if (cases.size() == 1 || (cases.size() <= 4 && in_full)) {
    Words names;
    for (const auto* each : cases) names.push_back(describe(*each));
    return join(names, "; ");
  }
  Words benchmarks;
  Words memory;
  Words others;
  for (const auto* each : cases) {
    add_once(each->messages() ? benchmarks : others, each->benchmark);
    if (each->messages()) add_once(memory, name_of(each->messages()->memory));
  }
  if (!benchmarks.empty())
    others.insert(others.begin(), join(benchmarks, ", ") + " with " + join(memory, ", "));
  return join(others, "; ");
}

}  // namespace

Words describe_by_reason(const std::string& verb, const std::vector<SkippedCase>& cases) {
  Words reasons;
  std::map<std::string, std::vector<const Case*>> by_reason;
  for (const auto& each : cases) {
    auto& group = by_reason[each.reason.text];
    if (group.empty()) reasons.push_back(each.reason.text);
    group.push_back(&each.subject);
  }
  Words lines;
  for (const auto& reason : reasons) {
    const auto& group = by_reason[reason];
    lines.push_back(printable(fmt::format("{} {} ({}): {}", verb, counted(group.size(), "case"),
                                          list_cases(group, verb == "FAILED"), reason)));
  }
  return lines;
}

}  // namespace gpupath::report

#include <fmt/format.h>

#include <algorithm>
#include <iostream>

#include "cli/commands/commands.hpp"
#include "cli/sides.hpp"
#include "cli/terminal.hpp"
#include "report/sections/comparison.hpp"
#include "report/sections/verdict.hpp"

namespace gpupath::cli {
namespace {

void require_common_cases(const compare::Comparison& comparison) {
  if (!comparison.cases.empty() || comparison.regressions() > 0) return;
  const auto example = [](const compare::Side& side, const std::vector<compare::LoneCase>& cases) {
    return quote(side.name) + (cases.empty() ? " measured nothing"
                                             : " has " + printable(cases.front().seen.describe()));
  };
  throw InputError(fmt::format(
      "no case is in common: {}, and {}. Run one config on both; for an import, give --memory",
      example(*comparison.base, comparison.only_base),
      example(*comparison.other, comparison.only_other)));
}

report::Document describe_all(std::span<const compare::Comparison> comparisons,
                              const std::optional<compare::Fleet>& fleet, bool only_fleet) {
  report::Document document;
  if (fleet) {
    if (only_fleet) report::add_verdict(document, report::Answer(fleet->verdict));
    document.add(only_fleet ? report::Block(report::Chapter{"The fleet"})
                            : report::Block(report::Title{"The fleet"}));
    report::add_fleet(document, *fleet);
  }
  for (const auto& each : comparisons) {
    const auto title = each.other->name + " against " + each.base->name;
    document.add(document.blocks.empty() ? report::Block(report::Title{title})
                                         : report::Block(report::Chapter{title}));
    report::add_comparison(document, each);
  }
  return document;
}

}  // namespace

ExitStatus execute(const CompareOptions& options) {
  auto sides = read_sides(options.sides);
  if (options.paired) keep_common_turns(sides);
  const bool only_fleet = options.fleet || sides.size() == 1;
  std::optional<compare::Fleet> fleet;
  if (only_fleet || sides.size() >= compare::smallest_fleet)
    fleet.emplace(compare::rank_fleet(sides, options.threshold));
  if (fleet && fleet->members.empty()) fleet.reset();
  const auto threshold = options.threshold.value_or(compare::Criteria{}.threshold);
  const auto histories = options.paired ? std::vector<compare::PartHistory>{}
                                        : compare::histories_of(sides, threshold);
  if (only_fleet && !fleet && (histories.empty() || options.fleet)) {
    throw InputError(
        fmt::format("no case ran on {} or more like hosts, so there is no fleet to rank; to "
                    "compare two runs, name both",
                    compare::smallest_fleet));
  }
  const auto comparisons = only_fleet ? std::vector<compare::Comparison>{}
                                      : compare::compare_sides(sides, threshold, options.paired);
  std::ranges::for_each(comparisons, require_common_cases);

  auto document = describe_all(comparisons, fleet, only_fleet);
  report::add_histories(document, histories);
  switch (options.format) {
    case CompareFormat::table: report::write_text(std::cout, document, output_style(true)); break;
    case CompareFormat::markdown: report::write_markdown(std::cout, document); break;
    case CompareFormat::json:
      report::print_comparison_json(std::cout, comparisons, fleet, histories);
      break;
  }
  const auto has_fallen = [](const compare::PartHistory& each) {
    return !each.steps.empty() && each.steps.back().ratio < 1;
  };
  const bool worse = only_fleet && !fleet ? std::ranges::any_of(histories, has_fallen)
                     : only_fleet
                         ? fleet->outliers() > 0 || !fleet->unanswered.empty() ||
                               fleet->verdict.state == analysis::State::faulty
                         : std::ranges::any_of(comparisons, &compare::Comparison::regressions);
  return worse ? ExitStatus::failed_case : ExitStatus::fine;
}

}  // namespace gpupath::cli

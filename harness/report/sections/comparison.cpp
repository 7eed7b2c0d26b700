#include "report/sections/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "report/formats/formats.hpp"
#include "report/sections/sections.hpp"

namespace gpupath::report {
namespace {

using compare::Comparison;
using compare::Outcome;

std::string describe_stretch(const compare::Stretch& stretch) {
  const auto sizes =
      stretch.from == stretch.to
          ? "at " + format_bytes(stretch.from)
          : fmt::format("from {} to {}", format_bytes(stretch.from), format_bytes(stretch.to));
  const auto least = rounded(stretch.least_ratio);
  const auto greatest = rounded(stretch.greatest_ratio);
  const auto ratios = least == greatest ? fmt::format(" ({}x)", least)
                                        : fmt::format(" ({}x to {}x)", least, greatest);
  return fmt::format("{} {}{}", name_of(stretch.outcome), sizes,
                     is_change(stretch.outcome) ? ratios : "");
}

Paragraph summary_line(const Comparison& comparison) {
  Words counts;
  for (const auto outcome :
       {Outcome::slower, Outcome::faster, Outcome::same, Outcome::cannot_tell}) {
    if (const auto count = comparison.count(outcome))
      counts.push_back(fmt::format("{} {}", count, name_of(outcome)));
  }
  const auto lost = std::ranges::count_if(comparison.only_base, &compare::LoneCase::regression);
  if (lost > 0) counts.push_back(fmt::format("{} no longer measured", lost));
  if (counts.empty()) return {"They have no case in common.", Tone::warning};
  const auto regressions = comparison.regressions();
  const auto threshold = fmt::format("{:g}%", 100 * comparison.criteria.threshold);
  if (regressions > 0)
    return {fmt::format("REGRESSION beyond {} in {}: {}.", threshold, counted(regressions, "case"),
                        join(counts, ", ")),
            Tone::bad};
  if (comparison.passes())
    return {fmt::format("No regression beyond {}: {}.", threshold, join(counts, ", ")), Tone::good};
  if (comparison.criteria.paired && comparison.count(Outcome::slower) > 0)
    return {
        fmt::format("SLOWER, though perhaps by less than {}: {}.", threshold, join(counts, ", ")),
        Tone::warning};
  return {fmt::format("INCONCLUSIVE: a regression beyond {} is not ruled out: {}.", threshold,
                      join(counts, ", ")),
          Tone::warning};
}

/// The least drop that the middle one of these cases could have shown.
double typical_reach(const Comparison& comparison,
                     const std::function<bool(const compare::ComparedCase&)>& counts) {
  std::vector<double> drops;
  for (const auto& each : comparison.cases) {
    if (counts(each)) drops.push_back(100 * (1 - each.change.ratio / each.change.high));
  }
  std::ranges::sort(drops);
  return drops.empty() ? 0 : drops[drops.size() / 2];
}

void add_lone_cases(Document& out, const std::string& side,
                    const std::vector<compare::LoneCase>& cases) {
  if (cases.empty()) return;
  out.add(Heading{"Only in " + side});
  for (auto first = cases.begin(); first != cases.end();) {
    const auto last = std::find_if(first, cases.end(), [&](auto& each) {
      return each.seen.series != first->seen.series || each.reason != first->reason;
    });
    const auto sizes =
        last - first > 1
            ? fmt::format(" to {} ({} sizes)", format_bytes(last[-1].seen.key.size), last - first)
            : "";
    out.add(Item{first->seen.describe() + sizes +
                     (first->reason.empty() ? "" : "; in the other, " + first->reason),
                 {},
                 first->regression ? Tone::bad : Tone::plain});
    first = last;
  }
}

}  // namespace

std::vector<Paragraph> conclusions_of(const Comparison& comparison) {
  constexpr std::size_t most_conclusions = 6;
  std::vector<Paragraph> lines{summary_line(comparison)};
  for (const auto& note :
       std::span(comparison.pooled).first(std::min(most_conclusions, comparison.pooled.size())))
    lines.push_back({note});
  std::size_t changed = 0;
  for (const auto& stretches : comparison.stretches) {
    const bool moved =
        std::ranges::any_of(stretches, [](auto& each) { return is_change(each.outcome); });
    if (!moved || ++changed > most_conclusions) continue;
    Words parts;
    for (const auto& stretch : stretches) {
      if (stretch.outcome != Outcome::cannot_tell) parts.push_back(describe_stretch(stretch));
    }
    lines.push_back({fmt::format("{}: {}.", stretches.front().series, join(parts, "; "))});
  }
  if (changed > most_conclusions)
    lines.push_back({fmt::format("{} more series changed, by less.", changed - most_conclusions)});
  const auto differences = changed > 0 ? differences_of(comparison) : std::vector<Difference>{};
  // A label such as "after" names a side, and is no cause.
  const auto note = std::ranges::find(differences, users_note, &Difference::what);
  const auto first =
      differences.begin() + (note == differences.begin() && !differences.empty() ? 1 : 0);
  if (first != differences.end() && first->bears_on > 0) {
    lines.push_back({fmt::format(
        "The likeliest of the known differences: {}{}, from {} to {}.", first->what,
        first->hosts.empty() ? "" : " on " + some_of(first->hosts), first->base, first->other)});
  } else if (note != differences.end()) {
    lines.push_back(
        {fmt::format("Nothing that gpupath recorded explains it; your note went from {} to {}.",
                     note->base, note->other)});
  } else if (changed > 0) {
    lines.push_back(
        {"Nothing that was recorded explains it; --label stores a note of what you changed."});
  }
  return lines;
}

Words caveats_of(const Comparison& comparison) {
  Words caveats;
  const auto any = [&](auto test) { return std::ranges::any_of(comparison.cases, test); };
  if (any([](auto& each) { return each.base.simulated || each.other.simulated; }))
    caveats.emplace_back(simulated_label);
  if (const auto reach = typical_reach(comparison, [](auto& each) { return each.change.assumed; });
      reach > 0) {
    caveats.push_back(
        fmt::format("With a single launch on each side, how much launches differ is not known. The "
                    "intervals marked ? assume 10%, or 25% where "
                    "the CPU copies. So a drop of under about {:.0f}% cannot be told, and nothing "
                    "is called the same. Use --set repeats=5.",
                    reach));
  }
  if (const auto reach = typical_reach(comparison,
                                       [](auto& each) {
                                         return !each.change.assumed &&
                                                each.change.outcome == Outcome::cannot_tell;
                                       });
      reach > 0)
    caveats.push_back(fmt::format(
        "Where it cannot tell, a drop of about {:.0f}% could hide in the noise; {}.", reach,
        comparison.criteria.paired
            ? "more turns narrow that"
            : "more repeats narrow that, and 'gpupath ab' takes drift out of it"));
  if (any([](auto& each) {
        return !each.change.assumed && std::min(each.base.launches, each.other.launches) == 1;
      }))
    caveats.emplace_back("A side with a single launch is taken to vary as much as the other.");
  if (any([](auto& each) {
        return is_imported(*each.base.subject) != is_imported(*each.other.subject);
      }))
    caveats.emplace_back(
        "Other tools' figures are mostly means, and gpupath's are medians; an import does not say "
        "which hosts or path it took.");
  for (const auto* side : {comparison.base, comparison.other}) {
    for (const auto& run : side->runs) {
      for (const auto& warning : run.warnings) add_once(caveats, side->name + ": " + warning);
    }
  }
  return caveats;
}

void add_differences(Document& out, const std::vector<Difference>& differences,
                     const std::string& base, const std::string& other) {
  constexpr std::size_t most = 40;
  TextTable table;
  for (const auto& each : std::span(differences).first(std::min(most, differences.size()))) {
    const auto bearing = each.bears_on == 0
                             ? ""
                             : counted(each.bears_on, "changed case") +
                                   (each.moves_ceiling ? ", whose ceiling it moves" : "");
    table.add_row({{"what", each.what},
                   {base + " ", each.base},
                   {other + "  ", each.other},
                   {"on", some_of(each.hosts)},
                   {"bears on", bearing}});
  }
  out.add(differences.empty() ? Block(Item{"Nothing that was recorded."})
                              : Block(std::move(table)));
  if (differences.size() > most)
    out.add(Item{fmt::format("and {} more, in --format json", differences.size() - most)});
}

void add_compared_cases(Document& out, const Comparison& comparison) {
  TextTable table;
  table.set_details({"launches", "unit", "interval"});
  for (const auto& [base, other, change] : comparison.cases) {
    const auto unit = unit_for(base.subject->metric, std::max(base.figure(), other.figure()));
    table.add_row(
        {{"case", other.series},
         {"size", format_bytes(other.key.size), right},
         {"base", unit.number(base.figure()), right},
         {"other", unit.number(other.figure()), right},
         {"unit", unit.name},
         {"launches", fmt::format("{}, {}", base.launches, other.launches), right},
         {"speed", rounded(change.ratio) + "x", right},
         {"interval",
          describe_interval(change.ratio, change.low, change.high) + (change.assumed ? "?" : " "),
          right},
         {"verdict", name_of(change.outcome) + (change.regression ? ": REGRESSION" : "")}});
  }
  if (table.rows() > 0) {
    out.add(Heading{fmt::format("Cases: the speed of {} over that of {}", comparison.other->name,
                                comparison.base->name)});
    out.add(std::move(table));
    out.add(
        Item{fmt::format("The intervals allow for {}: all of them hold together, 95% of the time.",
                         counted(comparison.criteria.cases, "case"))});
    if (comparison.criteria.paired) out.add(Item{"A speed is the median of the turns' ratios."});
  }
  add_lone_cases(out, comparison.base->name, comparison.only_base);
  add_lone_cases(out, comparison.other->name, comparison.only_other);
}

void add_comparison(Document& out, const Comparison& comparison) {
  for (auto& line : conclusions_of(comparison)) out.add(std::move(line));
  for (const auto& caveat : caveats_of(comparison))
    out.add(Paragraph{"Note: " + caveat, Tone::warning});
  out.add(Heading{"What differed, the likeliest cause first"});
  add_differences(out, differences_of(comparison), comparison.base->name, comparison.other->name);
  add_compared_cases(out, comparison);
}

}  // namespace gpupath::report

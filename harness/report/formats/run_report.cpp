#include "report/formats/run_report.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "report/formats/formats.hpp"
#include "report/sections/acceptance.hpp"
#include "report/sections/charts.hpp"
#include "report/sections/comparison.hpp"
#include "report/sections/findings.hpp"
#include "report/sections/node_tree.hpp"
#include "report/sections/sections.hpp"

namespace gpupath::report {
namespace {

using analysis::Rating;
using analysis::Summary;

Paragraph verdict_of(const Summary& summary, const doctor::Diagnosis& diagnosis,
                     const analysis::Acceptance& acceptance, std::size_t outliers) {
  std::map<Status, std::size_t> statuses;
  std::map<Rating, std::size_t> verdicts;
  for (const auto& each : summary.cases) {
    if (is_retest(each.subject)) continue;
    ++statuses[each.status];
    if (each.ceiling && each.ceiling->verdict) ++verdicts[*each.ceiling->verdict];
  }
  for (const auto& matrix : summary.matrices) {
    for (const auto& cell : matrix.cells)
      statuses[Status::ok] += std::isnan(cell.in_round) ? 0U : 1U;
    for (const auto& [verdict, count] : matrix.verdicts) verdicts[verdict] += count;
  }
  const auto findings = [&](doctor::Severity severity) {
    return static_cast<std::size_t>(
        std::ranges::count(diagnosis.findings, severity, &doctor::Finding::severity));
  };
  Words wrong;
  const auto note = [&](std::size_t count, std::string_view noun) {
    if (count > 0) wrong.push_back(counted(count, noun));
  };
  note(statuses[Status::failed], "failed case");
  note(acceptance.count(false), "unmet expectation");
  note(findings(doctor::Severity::problem), "problem");
  note(outliers, "outlying host");
  const auto tone = wrong.empty() ? Tone::warning : Tone::bad;
  note(verdicts[Rating::low], "low figure");
  note(findings(doctor::Severity::warning), "warning");
  if (!summary.complete) wrong.emplace_back("an incomplete run");
  if (statuses[Status::ok] == 0) wrong.emplace_back("nothing measured");
  std::size_t judged = 0;
  for (const auto& entry : verdicts) judged += entry.second;
  auto measured = fmt::format("Measured {}, and skipped {}. ",
                              counted(statuses[Status::ok], "case"), statuses[Status::skipped]);
  measured += judged == 0 ? "None has a ceiling to be judged by."
                          : fmt::format("Normal against their ceilings: {} of {}.",
                                        verdicts[Rating::normal], judged);
  if (diagnosis.simulated) measured += fmt::format(" {}.", simulated_label);
  if (wrong.empty()) return {"Nothing is wrong in what could be checked. " + measured, Tone::good};
  return {"Found: " + join(wrong, ", ") + ". " + measured, tone};
}

/// The run's own command, into a new directory, with the hosts and the variables that it found.
std::string command_to_reproduce(const RunInfo& info) {
  Words words;
  for (const auto& [name, value] : info.environment) {
    if (!name.starts_with("SLURM_")) words.push_back(fmt::format("{}={}", name, value));
  }
  if (!words.empty()) words.insert(words.begin(), "env");
  words.emplace_back("gpupath");
  bool names_hosts = info.hosts.empty();
  for (std::size_t i = 1; i < info.command.size(); ++i) {
    const auto& word = info.command[i];
    if (word == "--label" && i + 1 < info.command.size()) {
      words.insert(words.end(), {word, info.command[++i]});
    } else if (word == "-o" || word == "--output") {
      ++i;
    } else if (word != "--resume" && word != "--requeue" && !word.starts_with("-o") &&
               !word.starts_with("--output=")) {
      words.push_back(word);
    }
    names_hosts = names_hosts || word.starts_with("--host");
  }
  if (!names_hosts && !info.environment.contains("SLURM_JOB_ID"))
    words.insert(words.end(), {"--hosts", join(info.hosts, ",")});
  return shell_command(words);
}

void add_recipe(Document& out, const RunInfo& info) {
  if (info.config.empty()) {
    out.add(Paragraph{"These figures were imported from other tools, by:"});
    return out.add(Code{{shell_command(info.command)}});
  }
  if (const auto nodes = lookup(info.environment, "SLURM_JOB_NODELIST"))
    out.add(Paragraph{"Inside a Slurm job on " + *nodes + ":"});
  out.add(Code{{command_to_reproduce(info)}});
  out.add(Paragraph{"Its config was:"});
  out.add(Code{split(info.config.substr(0, info.config.find_last_not_of('\n') + 1), '\n')});
}

struct NamedRun {
  std::string name;
  const Summary& summary;
};

std::vector<NamedRun> runs_of(std::span<const compare::Side> sides) {
  std::vector<NamedRun> runs;
  for (const auto& side : sides) {
    for (std::size_t i = 0; i < side.runs.size(); ++i)
      runs.push_back(
          {side.runs.size() > 1 ? fmt::format("{}, run {}", side.name, i + 1) : side.name,
           side.runs[i]});
  }
  return runs;
}

/// Unless it would be empty.
void add_chapter(Document& out, const std::string& title, const std::function<void()>& fill) {
  out.add(Chapter{title});
  const auto before = out.blocks.size();
  fill();
  if (out.blocks.size() == before) out.blocks.pop_back();
}

}  // namespace

Document report_on(std::span<const compare::Side> sides,
                   std::span<const analysis::Acceptance> acceptances, ReportSettings settings) {
  constexpr std::size_t most_findings = 20;
  constexpr std::size_t most_runs_drawn = 4;
  const auto runs = runs_of(sides);
  const auto comparisons = compare::compare_sides(sides, settings.threshold);
  const bool several = runs.size() > 1;
  const auto of = [&](const std::string& title, const NamedRun& run) {
    return several ? title + ": " + run.name : title;
  };
  Words names;
  for (const auto& side : sides) names.push_back(side.name);

  Document out;
  out.add(Title{several ? some_of(names) : title_of(runs.front().summary.info)});
  out.add(Chapter{"Verdict"});
  const auto fleet = compare::rank_fleet(sides, settings.threshold);
  if (several && !fleet.members.empty()) add_fleet(out, fleet);
  for (const auto& comparison : comparisons) {
    out.add(Heading{comparison.other->name + " against " + comparison.base->name});
    for (auto& line : conclusions_of(comparison)) out.add(std::move(line));
  }
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const auto diagnosis = doctor::diagnose(runs[i].summary);
    if (several) out.add(Heading{runs[i].name + ": " + title_of(runs[i].summary.info)});
    out.add(verdict_of(runs[i].summary, diagnosis, acceptances[i], several ? 0 : fleet.outliers()));
    add_acceptance(out, acceptances[i], most_findings);
    add_findings(out, diagnosis, most_findings);
  }
  if (!several && !fleet.members.empty())
    add_chapter(out, "The fleet", [&] { add_fleet(out, fleet); });
  if (settings.pictures) add_chapter(out, "Charts", [&] { add_charts(out, sides); });
  for (const auto& run : runs) {
    add_chapter(out, of("Figures", run), [&] {
      add_measurements(out, run.summary);
      add_remarks(out, run.summary);
    });
  }
  for (const auto& run :
       std::span(runs).first(std::min(runs.size(), settings.pictures ? most_runs_drawn : 0)))
    add_chapter(out, of("Hardware", run), [&] { add_drawings(out, run.summary); });
  for (const auto& comparison : comparisons) {
    out.add(Chapter{comparison.other->name + " against " + comparison.base->name});
    add_comparison(out, comparison);
  }
  for (const auto& run : runs)
    add_chapter(out, of("To reproduce", run), [&] { add_recipe(out, run.summary.info); });
  return out;
}

Words print_markdown(std::ostream& out, const Run& run, Style /*style*/) {
  const compare::Side side{run.info.name, {analysis::summarize(run)}};
  const auto acceptance = analysis::judge_expectations(run);
  write_markdown(out,
                 report_on({&side, 1}, {&acceptance, 1}, {compare::Criteria{}.threshold, false}));
  return {};
}

}  // namespace gpupath::report

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "report/formats/formats.hpp"
#include "report/sections/findings.hpp"
#include "report/sections/hardware.hpp"
#include "report/sections/sections.hpp"
#include "report/sections/skips.hpp"
#include "report/sections/verdict.hpp"

namespace gpupath::report {
namespace {

using analysis::CaseResult;

constexpr std::ptrdiff_t screenful = 60;

std::string as_text(const Document& document, Style style) {
  std::ostringstream text;
  write_text(text, document, style);
  return text.str();
}

std::ptrdiff_t count_lines(const std::string& text) {
  return std::ranges::count(text, '\n');
}

/// Nothing if no cases are alike, as in a plain curve.
std::optional<Document> fold(const analysis::Summary& summary, Style style) {
  Document folded;
  const auto add_if_short = [&](const auto& add, std::ptrdiff_t most_lines) {
    Document section;
    add(section, summary);
    if (count_lines(as_text(section, style)) <= most_lines) append(folded.blocks, section.blocks);
  };
  add_if_short(
      [](Document& out, const analysis::Summary& own) {
        add_by_host(out, "Hardware of", own.info.cluster, describe_hardware);
      },
      8);
  if (!add_folded_rows(folded, summary)) return std::nullopt;
  // A test that has these is run for their sake, so only many hosts make them too long.
  for (const auto add : {add_matrices, add_transport_comparisons, add_shared_bottlenecks})
    add_if_short(add, summary.info.cluster.nodes.size() <= 2 ? PTRDIFF_MAX : screenful / 2);
  add_congestion(folded, summary);
  add_over_time(folded, summary, 3);
  if (summary.matrices.size() == 1) add_if_short(add_all_pairs, 16);
  return folded;
}

void add_legend(Document& out, const std::vector<CaseResult>& cases) {
  const auto any = [&](auto test) {
    return std::ranges::any_of(cases, [&](const CaseResult& each) {
      return each.figures && test(each.subject, *each.figures);
    });
  };
  const bool within = any([](auto&, auto& figures) { return figures.launches == 1; });
  const bool across = any([](auto&, auto& figures) { return figures.launches > 1; });
  if ((!within && !across) || any([](auto& subject, auto&) { return is_imported(subject); }))
    return;
  out.add(Paragraph{std::string("Figures are medians. ") +
                    (!across ? "One launch gives no interval; --set repeats=5 does."
                     : within
                         ? "Intervals cover the variation between launches, where several finished."
                         : "Intervals cover the variation between launches.")});
  if (std::ranges::any_of(cases, [](auto& each) {
        return each.figures && each.subject.metric == Metric::bandwidth && !each.ceiling;
      })) {
    out.add(
        Paragraph{"A bandwidth has no ceiling where no hop's rate is known, as in host memory."});
  }
  if (any([](auto& subject, auto& figures) {
        return subject.local() && figures.spread.stalls > 0;
      })) {
    out.add(Paragraph{
        fmt::format("A stall takes over {} times the median of its flow.", stall_factor)});
  }
}

}  // namespace

std::string title_of(const RunInfo& info) {
  Words parts{info.name};
  if (!info.label.empty()) parts.push_back(info.label);
  parts.push_back(info.started);
  if (const auto mpi = lookup(info.versions, "mpi")) parts.push_back(*mpi);
  if (const auto ucx = lookup(info.versions, "ucx")) parts.push_back("UCX " + *ucx);
  return join(parts, " | ");
}

void add_measurements(Document& out, const analysis::Summary& summary) {
  // Pasted text shows only some of a machine.
  if (!summary.info.config.empty())
    add_by_host(out, "Hardware of", summary.info.cluster, describe_hardware);
  for (const auto add :
       {add_case_rows, add_matrices, add_all_pairs, add_transport_comparisons, add_congestion})
    add(out, summary);
  add_over_time(out, summary, 64);
  for (const auto add : {add_counters, add_contention, add_shared_bottlenecks, add_gpu_states})
    add(out, summary);
}

void add_remarks(Document& out, const analysis::Summary& summary, std::size_t most) {
  std::map<Status, std::vector<SkippedCase>> without_figures;
  for (const auto& result : summary.cases) {
    if (!result.figures) without_figures[result.status].push_back({result.subject, result.reason});
  }
  out.add(Heading{});
  add_legend(out, summary.cases);
  const auto add_lines = [&](const std::string& start, const Words& lines, Tone tone) {
    for (const auto& line : std::span(lines).first(std::min(most, lines.size())))
      out.add(Paragraph{start + line, tone});
    if (lines.size() > most)
      out.add(Paragraph{fmt::format("--full shows {} more of those.", lines.size() - most)});
  };
  if (std::ranges::any_of(summary.cases, &CaseResult::was_retested))
    out.add(
        Paragraph{"A case that was in doubt was measured again, and shows its middle figure. CSV "
                  "and JSON list each."});
  add_lines("Warning: ", summary.warnings, Tone::warning);
  add_lines("", describe_by_reason("Skipped", without_figures[Status::skipped]), Tone::plain);
  add_lines("", describe_by_reason("FAILED", without_figures[Status::failed]), Tone::bad);
}

void print_summary(std::ostream& out, const analysis::Summary& summary, const Answer& verdict,
                   Style style) {
  auto advice = verdict;
  for (auto& each : advice.findings)
    each.in_verdict |= std::ranges::count(verdict.faults, each.rule, &Fault::rule) > 0;
  const auto frame = [&](const Document& figures, std::size_t most) {
    Document document;
    add_verdict(document, verdict, most);
    add_host_lists(document, verdict);
    document.add(Heading{title_of(summary.info)});
    append(document.blocks, figures.blocks);
    add_findings(document, advice, std::min<std::size_t>(3, most - 1));
    add_remarks(document, summary, most);
    if (const auto count = verdict.unchecked.size(); count > 0)
      document.add(
          Paragraph{fmt::format("Not checked: {}, which '{}' lists.", counted(count, "thing"),
                                verdict.command_on_run("doctor"))});
    add_expectations(document, verdict, most > 3 ? most : 0);
    return as_text(document, style);
  };
  Document figures;
  // The few pairs of each round would make a matrix of gaps.
  if (verdict.purpose == Purpose::locate && style.width) {
    add_folded_rows(figures, summary);
  } else {
    add_measurements(figures, summary);
  }
  auto text = frame(figures, style.width ? 10 : SIZE_MAX);
  if (style.width && count_lines(text) > screenful)
    text = frame(fold(summary, style).value_or(figures), 3);
  out << text;
  // The first line has then scrolled away.
  if (count_lines(text) > screenful / 2)
    write_text(out, {{Heading{}, headline_of(verdict)}}, style);
}

Words print_table(std::ostream& out, const Run& run, Style style) {
  const auto summary = analysis::summarize(run);
  print_summary(out, summary, Answer(analysis::judge(summary)), style);
  return {};
}

}  // namespace gpupath::report

#include "report/sections/paste.hpp"

#include <fmt/format.h>

#include "boost/algorithm/string/erase.hpp"
#include "report/sections/findings.hpp"
#include "report/sections/verdict.hpp"

namespace gpupath::report {
namespace {

bool is_gap(const Fault& fault) {
  return analysis::is_gap(fault.rule);
}

/// A paste seldom shows enough to clear a host, so the verdict alone would say little.
Headline paste_headline(const Answer& verdict) {
  auto headline = headline_of(verdict);
  boost::erase_first(headline.text, "nothing was measured; ");
  if (verdict.state == analysis::State::faulty) return headline;
  const auto& findings = verdict.findings;
  const auto cause = std::ranges::find_if(
      findings, [](auto& each) { return each.severity != analysis::Severity::note; });
  const auto state = headline.text.substr(0, headline.text.find(':'));
  if (cause != findings.end())
    return {fmt::format("{}: see [{}] {}.", state, name_of(cause->rule), cause->subject),
            Tone::warning};
  if (verdict.state == analysis::State::healthy || !std::ranges::all_of(verdict.faults, is_gap))
    return headline;
  const bool unjudged =
      std::ranges::count(verdict.faults, analysis::Rule::not_judged, &Fault::rule) > 0;
  headline.text =
      state + (unjudged ? ": a figure is not judged; the text lacks what it needs."
                        : ": what was read shows no fault, but it is not all of a host.");
  if (!findings.empty()) headline.text += " See the notes.";
  return headline;
}

void add_sections(Document& out, const Pasted& pasted) {
  constexpr std::size_t most = 40;
  out.add(Heading{"What was read"});
  std::size_t shown = 0;
  for (const auto& each : pasted.sections) {
    if (++shown > most)
      return out.add(Item{fmt::format("and {}, which --json lists",
                                      counted(pasted.sections.size() - most, "more section"))});
    const auto lines = each.first_line == each.last_line
                           ? std::to_string(each.first_line)
                           : fmt::format("{}-{}", each.first_line, each.last_line);
    out.add(Item{fmt::format("{}:{}  {}{}: {}{}", each.file.substr(each.file.rfind('/') + 1), lines,
                             each.tool, each.host.empty() ? "" : " on " + each.host,
                             each.understood ? "" : "NOT READ: ", each.summary),
                 {},
                 each.understood ? Tone::plain : Tone::warning});
  }
}

}  // namespace

Document describe_paste(const Answer& verdict, const Pasted& pasted) {
  Document out;
  auto causes = verdict;
  std::erase_if(causes.faults, is_gap);
  // The fix says what to do next, on a host that may have no gpupath.
  for (auto& fault : causes.faults) fault.command.clear();
  add_verdict(out, causes);
  out.blocks.front() = paste_headline(verdict);
  add_findings(out, verdict);
  bool has_heading = false;
  for (const auto& fault : verdict.faults) {
    if (fault.rule != analysis::Rule::not_judged) continue;
    if (!std::exchange(has_heading, true)) out.add(Heading{"Not judged"});
    out.add(Item{fault.evidence, {fault.fix}});
    out.add(Code{{fault.command}});
  }
  add_sections(out, pasted);
  add_unchecked(out, verdict);
  return out;
}

}  // namespace gpupath::report

#include "report/sections/findings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "report/sections/sections.hpp"

namespace gpupath::report {

void add_findings(Document& out, const Answer& verdict, std::size_t most) {
  auto all = verdict.findings;
  std::erase_if(all, std::mem_fn(&Diagnosis::in_verdict));
  if (all.empty()) return;
  const analysis::CaseResult labelled{.subject = {}, .simulated = verdict.simulated};
  add_title(out,
            all.size() <= most ? "Findings, the most costly first"
                               : fmt::format("Top findings, of {} that '{}' lists", all.size(),
                                             verdict.command_on_run("doctor")),
            {&labelled});
  for (const auto& each : std::span(all).first(std::min(most, all.size()))) {
    using enum analysis::Severity;
    const auto gain =
        each.gain ? fmt::format(" (could be {}x as fast)", format_significant(*each.gain, 2)) : "";
    out.add(Item{
        fmt::format("{} [{}] {}{}", name_of(each.severity), name_of(each.rule), each.subject, gain),
        {each.evidence, "Fix: " + each.fix},
        each.severity == problem   ? Tone::bad
        : each.severity == warning ? Tone::warning
                                   : Tone::plain});
  }
}

void add_unchecked(Document& out, const Answer& verdict) {
  if (!verdict.unchecked.empty()) out.add(Heading{"Not checked"});
  for (const auto& each : verdict.unchecked) out.add(Item{each.what + ": " + each.why});
}

}  // namespace gpupath::report

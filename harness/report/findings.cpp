#include "report/findings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "report/sections.hpp"

namespace gpupath::report {
namespace {

void print_findings(std::ostream& out, const std::string& title,
                    std::span<const doctor::Finding> findings, bool simulated) {
  const analysis::CaseResult labelled{.subject = {}, .simulated = simulated};
  print_title(out, title, {&labelled});
  for (const auto& each : findings) {
    out << printable(fmt::format(
               "  {} [{}] {}{}", name_of(each.severity), each.rule, each.subject,
               each.gain ? fmt::format(" (could be {}x as fast)", format_significant(*each.gain, 2))
                         : ""))
        << "\n    " << printable(each.evidence) << "\n    Fix: " << printable(each.fix) << '\n';
  }
}

}  // namespace

void print_diagnosis(std::ostream& out, const doctor::Diagnosis& diagnosis) {
  if (diagnosis.findings.empty()) {
    out << "Nothing is wrong in what could be checked.\n";
  } else {
    print_findings(out, "Findings, the most costly first", diagnosis.findings, diagnosis.simulated);
  }
  if (!diagnosis.unchecked.empty()) out << "\nNot checked\n";
  for (const auto& each : diagnosis.unchecked) out << "  " << each.what << ": " << each.why << '\n';
}

void print_top_findings(std::ostream& out, const analysis::Summary& summary) {
  const auto diagnosis = doctor::diagnose(summary);
  const auto& all = diagnosis.findings;
  if (all.empty()) return;
  const auto top = std::span(all).first(std::min<std::size_t>(3, all.size()));
  print_findings(
      out,
      top.size() == all.size()
          ? "Findings"
          : fmt::format("Top findings, of {} that 'gpupath doctor DIR' lists", all.size()),
      top, diagnosis.simulated);
}

}  // namespace gpupath::report

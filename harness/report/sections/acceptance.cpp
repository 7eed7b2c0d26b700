#include "report/sections/acceptance.hpp"

#include <fmt/format.h>

#include "report/formats/formats.hpp"

namespace gpupath::report {
namespace {

std::string as_xml(std::string_view text) {
  std::string escaped;
  for (const char letter : printable(text))
    escaped += contains("&<>\"", {&letter, 1}) ? fmt::format("&#{};", int{letter})
                                               : std::string(1, letter);
  return escaped;
}

std::string label_of(const analysis::Acceptance& acceptance) {
  return acceptance.simulated ? fmt::format(" [{}]", simulated_label) : "";
}

std::string first_of(const Words& reasons) {
  return reasons.front() +
         (reasons.size() > 1 ? fmt::format(" (and {} more)", reasons.size() - 1) : "");
}

}  // namespace

void add_acceptance(Document& out, const analysis::Acceptance& acceptance, std::size_t most) {
  if (acceptance.checks.empty()) return;
  const auto unmet = acceptance.count(false);
  const auto total = unmet + acceptance.count(true);
  out.add(Heading{"Expectations" + label_of(acceptance)});
  if (unmet == 0) return out.add(Item{fmt::format("All {} are met.", total), {}, Tone::good});
  Item item{fmt::format("NOT MET: {} of {}.", unmet, total), {}, Tone::bad};
  for (const auto& check : acceptance.checks) {
    if (!check.unmet.empty() && item.details.size() < most)
      item.details.push_back(check.subject + ": " + join(check.unmet, "; "));
  }
  if (unmet > most)
    item.details.push_back(
        fmt::format("and {} more, which 'gpupath check DIR' lists", unmet - most));
  out.add(std::move(item));
  Words hosts;
  for (const auto& entry : acceptance.drain) hosts.push_back(entry.first);
  if (!hosts.empty())
    out.add(Item{
        "To drain: " + (hosts.size() > most ? some_of(hosts) : join(hosts, ", ")), {}, Tone::bad});
  if (acceptance.unexplained > 0) out.add(Item{describe_unexplained(acceptance) + "."});
}

void print_junit(std::ostream& out, const std::string& name,
                 const analysis::Acceptance& acceptance) {
  const auto counts = fmt::format(R"(name="{}" tests="{}" failures="{}" errors="0")",
                                  as_xml(name + label_of(acceptance)), acceptance.checks.size(),
                                  acceptance.count(false));
  out << fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n  <testsuite {0}>\n", counts);
  for (const auto& check : acceptance.checks) {
    out << fmt::format(R"(    <testcase classname="gpupath.{}" name="{}")", as_xml(check.group),
                       as_xml(check.subject))
        << (check.unmet.empty() ? "/>\n"
                                : fmt::format(R"(><failure message="{}"/></testcase>{})",
                                              as_xml(join(check.unmet, "; ")), '\n'));
  }
  out << "  </testsuite>\n</testsuites>\n";
}

void print_drain_list(std::ostream& out, const analysis::Acceptance& acceptance) {
  for (const auto& [host, reasons] : acceptance.drain)
    out << printable(host) << '\t' << printable(first_of(reasons) + label_of(acceptance)) << '\n';
}

std::string describe_unexplained(const analysis::Acceptance& acceptance) {
  if (acceptance.unexplained == 0) return {};
  return fmt::format(
      "No single host is to blame for {} between hosts; all pairs of four or more can tell",
      counted(acceptance.unexplained, "unmet case"));
}

}  // namespace gpupath::report

#include "report/sections/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "report/formats/formats.hpp"
#include "report/wording/commands.hpp"

namespace gpupath::report {
namespace {

using analysis::Place;
using analysis::State;

std::string in_capitals(State state) {
  return std::string(
      in_order("HEALTHY", "INCONCLUSIVE", "FAULTY").at(static_cast<std::size_t>(state)));
}

Tone tone_of(State state) {
  return state == State::faulty ? Tone::bad : state == State::healthy ? Tone::good : Tone::warning;
}

/// Where that is no host.
std::string what_is_faulty(const Fault& fault) {
  if (fault.place == Place::setup) return "the set-up";
  if (fault.place == Place::link) return "the fabric";
  return fault.place == Place::unknown ? "wrong data arrived" : fault.part;
}

/// Each once. None if the first fault is of the whole host.
Words faulty_devices(const Answer& verdict) {
  Words devices;
  std::set<std::string> parts;
  if (verdict.faults.front().device.empty()) return devices;
  for (const auto& each : verdict.faults) {
    if (each.state == State::faulty && each.place == verdict.faults.front().place &&
        !each.device.empty() && parts.insert(each.part).second)
      add_once(devices, each.device);
  }
  return devices;
}

std::string answer_of(const Answer& verdict) {
  const auto faulty = verdict.hosts_in(State::faulty);
  const auto unsure = verdict.hosts_in(State::inconclusive);
  if (!faulty.empty()) {
    const auto devices = faulty.size() == 1 ? faulty_devices(verdict) : Words{};
    return "drain " + some_hosts(faulty) + (devices.empty() ? "" : " (" + some_of(devices) + ")") +
           (unsure.empty() ? "" : "; " + counted(unsure.size(), "host") + " inconclusive");
  }
  if (verdict.state == State::faulty) {
    return what_is_faulty(verdict.faults.front()) + "; drain no host";
  }
  if (verdict.state == State::healthy && verdict.purpose == Purpose::health)
    return verdict.hosts.front().host + " shows no fault" +
           (verdict.measured == 0 ? "; nothing was measured"
                                  : ", and passed " + counted(verdict.measured, "measurement"));
  if (verdict.state == State::healthy)
    return fmt::format("{} passed {}", counted(verdict.hosts.size(), "host"),
                       counted(verdict.measured, "case"));
  Words fallen;
  for (const auto& each : verdict.faults) {
    if (each.rule != analysis::Rule::slower_than_before) continue;
    if (each.place == Place::setup) return "most hosts are slower than before; drain no host";
    for (const auto& host : each.hosts) add_once(fallen, host);
  }
  if (!fallen.empty())
    return some_hosts(fallen) + (fallen.size() > 1 ? " are" : " is") + " slower than before";
  if (verdict.measured == 0 || unsure.empty()) return "drain no host";
  const bool lacks_only_a_standard = verdict.purpose == Purpose::benchmarks &&
                                     std::ranges::all_of(verdict.faults, [](const Fault& each) {
                                       return each.rule == analysis::Rule::not_judged;
                                     });
  return lacks_only_a_standard ? fmt::format("measured {} on {}, but cannot judge every figure",
                                             counted(verdict.measured, "case"), some_hosts(unsure))
                               : "cannot tell for " + some_hosts(unsure);
}

std::string describe_aspects(const std::set<analysis::Aspect>& aspects) {
  constexpr auto texts =
      in_order("host memory between hosts", "GPU memory between hosts", "collectives",
               "copies between GPU and host", "copies between GPUs", "each NIC's loopback",
               "messages inside a host", "host memory", "the GPUs' arithmetic", "the GPUs' memory",
               "messages in a memory that the text does not name");
  Words words;
  for (const auto each : aspects) words.emplace_back(texts.at(static_cast<std::size_t>(each)));
  return words.empty() ? "no measurement" : join(words, ", ");
}

}  // namespace

std::string place_of(const Fault& fault, const Words& hosts) {
  const auto part = fault.part.empty() ? "" : "  " + fault.part;
  switch (fault.place) {
    case Place::link: return "link" + part;
    case Place::network_switch: return fault.part;
    case Place::setup: return "the set-up" + part;
    case Place::host:
    case Place::unknown: break;
  }
  return (hosts.empty() ? "the run" : some_hosts(hosts)) + part;
}

std::string label_of(const Answer& verdict) {
  return verdict.simulated ? fmt::format(" [{}]", simulated_label) : "";
}

Headline headline_of(const Answer& verdict) {
  return {fmt::format("{}: {}{}.{}", in_capitals(verdict.state),
                      verdict.measured == 0 && verdict.purpose != Purpose::health
                          ? "nothing was measured; "
                          : "",
                      answer_of(verdict), label_of(verdict)),
          tone_of(verdict.state)};
}

void add_verdict(Document& out, const Answer& verdict, std::size_t most) {
  out.add(headline_of(verdict));
  std::vector<std::pair<const Fault*, Words>> groups;
  std::map<std::tuple<State, Place, analysis::Rule, std::string, std::string>, std::size_t>
      positions;
  for (const auto& fault : verdict.faults) {
    const auto position =
        positions
            .try_emplace({fault.state, fault.place, fault.rule, fault.part, fault.evidence},
                         groups.size())
            .first->second;
    append((position == groups.size() ? groups.emplace_back(&fault, Words{}) : groups[position])
               .second,
           fault.hosts);
  }
  // Each place once, before a second reason for any.
  std::set<std::string> seen;
  std::vector<std::pair<const Fault*, Words>> later;
  for (auto& group : std::exchange(groups, {}))
    (positions.size() <= most || seen.emplace(join(group.second, ",")).second ? groups : later)
        .push_back(std::move(group));
  const auto all = positions.size();
  for (auto& group : later) {
    if (group.first->state == verdict.state) groups.push_back(std::move(group));
  }
  groups.resize(std::min(most, groups.size()));
  std::string last_command;
  for (const auto& [fault, hosts] : groups) {
    out.add(Item{fmt::format("{}  {}  [{}]", in_capitals(fault->state), place_of(*fault, hosts),
                             name_of(fault->rule)),
                 {fault->evidence, "Fix: " + fault->fix},
                 tone_of(fault->state)});
    if (!fault->command.empty() && std::exchange(last_command, fault->command) != fault->command)
      out.add(Code{{fault->command}});
  }
  if (all > groups.size())
    out.add(Item{fmt::format("'{}' lists {}.", verdict.command_on_run("check"),
                             counted(all - groups.size(), "more reason"))});
  const auto& [covered, uncovered] = verdict.aspects;
  out.add(
      Paragraph{"Covered: " + describe_aspects(covered) + "." +
                (uncovered.empty() ? "" : " Not covered: " + describe_aspects(uncovered) + ".")});
}

void add_expectations(Document& out, const Answer& verdict, std::size_t most) {
  if (verdict.checks.empty()) return;
  const auto unmet = verdict.unmet;
  const auto total = unmet + verdict.met;
  out.add(Heading{"Expectations" + label_of(verdict)});
  if (unmet == 0) return out.add(Item{fmt::format("All {} are met.", total)});
  Item item{fmt::format("NOT MET: {} of {}.", unmet, total), {}, Tone::warning};
  for (const auto& check : verdict.checks) {
    if (!check.unmet.empty() && item.details.size() < most)
      item.details.push_back(check.subject + ": " + join(check.unmet, "; "));
  }
  if (unmet > most) item.text += " '" + verdict.command_on_run("check") + "' lists them.";
  out.add(std::move(item));
}

void add_host_lists(Document& out, const Answer& verdict) {
  if (const auto faulty = verdict.hosts_in(State::faulty);
      verdict.on_kubernetes && !faulty.empty()) {
    out.add(Heading{"To keep new pods off the faulty nodes"});
    out.add(Code{commands_to_cordon(faulty)});
  }
  if (verdict.on_kubernetes || verdict.purpose != Purpose::locate) return;
  out.add(Heading{fmt::format("After {}, for Slurm's --nodelist and --exclude",
                              counted(verdict.rounds, "round"))});
  Code lists;
  for (const auto state : {State::healthy, State::faulty, State::inconclusive}) {
    if (const auto hosts = verdict.hosts_in(state); !hosts.empty())
      lists.lines.push_back(fmt::format("{}: {}", name_of(state), format_host_list(hosts)));
  }
  out.add(std::move(lists));
}

}  // namespace gpupath::report

#include "analysis/doctor/rule.hpp"
#include "fabric/variables.hpp"
#include "model/hardware/distance.hpp"
#include "model/hardware/fabrics.hpp"

namespace gpupath::doctor {
namespace {

using enum Severity;

/// For each NIC, what `value` gives for the NICs of the same `kind` on all hosts, and how often.
template <typename Kind, typename Value>
void against_peers(
    const RuleInput& input, Kind kind, Value value,
    const std::function<void(const std::string&, const Nic&, double usual)>& differs) {
  std::map<std::string, std::map<double, std::size_t>> seen;
  for (const auto& host : input.hosts) {
    for (const auto& nic : host.node.nics) {
      if (const std::optional<double> own = value(nic)) ++seen[kind(nic)][*own];
    }
  }
  for (const auto& host : input.hosts) {
    for (const auto& nic : host.node.nics) {
      const std::optional<double> own = value(nic);
      if (!own) continue;
      const double usual = std::ranges::max_element(seen[kind(nic)], {}, [](const auto& entry) {
                             return std::pair(entry.second, entry.first);
                           })->first;
      if (*own < usual) differs(host.node.name, nic, usual);
    }
  }
}

void port_down(const RuleInput& /*input*/, const Host& host, RuleOutput& out) {
  const auto& node = host.node;
  const auto is_down = [](const Nic& nic) { return nic.state == PortState::down; };
  const auto nearest = gpu_nics(node);
  for (unsigned index = 0; index < node.nics.size(); ++index) {
    if (!is_down(node.nics[index]) || node.nics[index].management ||
        node.nics[index].lacks_subnet_manager)
      continue;
    const auto* const cost =
        std::ranges::all_of(node.nics, is_down)  ? ", and the host has none that is up"
        : std::ranges::count(nearest, index) > 0 ? ", so the GPU next to it must use a farther NIC"
                                                 : "";
    out.add(*cost != '\0' ? warning : note, node.nics[index].name,
            fmt::format("The port is down{}.", cost),
            "If it should be in use, check its cable, the switch port and the subnet manager.");
  }
}

void no_subnet_manager(const RuleInput& /*input*/, const Host& host, RuleOutput& out) {
  const auto& nics = host.node.nics;
  // Beside working ports, it may be cabled to a fabric that is not in use.
  const bool has_other = std::ranges::any_of(nics, [](const Nic& nic) {
    return nic.state == PortState::active && nic.layer == LinkLayer::infiniband && !nic.management;
  });
  for (const auto& nic : nics) {
    if (nic.lacks_subnet_manager && !nic.management)
      out.add(has_other ? warning : problem, nic.name,
              "The port has a link, but no subnet manager has set it up, so it carries no data.",
              "Start opensm on one host of the fabric, or the subnet manager of a switch.");
  }
}

void below_rated_speed(const RuleInput& /*input*/, const Host& host, RuleOutput& out) {
  constexpr const char* fix = "Unless it is meant to, check the cable and the switch port's speed.";
  for (const auto& nic : host.node.nics) {
    // Two lanes are usual with a split cable.
    if (nic.lanes == 1U && nic.line_rate && !nic.management)
      out.add(warning, nic.name,
              fmt::format("The port runs at {:g} Gb/s, on one lane of four.",
                          nic.line_rate->gb_per_second() * 8),
              "Reseat or replace the cable.", 4);
  }
  for (const auto& port : host.node.ports) {
    if (!port.rated || !port.line_rate ||
        port.line_rate->bytes_per_second >= port.rated->bytes_per_second)
      continue;
    out.add(warning, port.name,
            fmt::format("The port runs at {:g} Gb/s, and offers {:g}.",
                        port.line_rate->gb_per_second() * 8, port.rated->gb_per_second() * 8),
            fix, port.rated->bytes_per_second / port.line_rate->bytes_per_second);
  }
}

void bond_degraded(const RuleInput& /*input*/, const Host& host, RuleOutput& out) {
  for (const auto& nic : host.node.nics) {
    if (!(nic.bond_members < nic.bond_ports)) continue;
    out.add(problem, nic.name,
            fmt::format("Only {} of the bond's {} ports carry traffic.",
                        nic.bond_members.value_or(0), *nic.bond_ports),
            "Check the cables, and LACP on the switch; /proc/net/bonding shows each port.",
            1.0 * *nic.bond_ports / nic.bond_members.value_or(1));
  }
}

void port_down_unlike_peers(const RuleInput& input, RuleOutput& out) {
  if (input.hosts.size() < 3) return;
  against_peers(
      input, [](const Nic& nic) { return nic.name; },
      [](const Nic& nic) { return nic.state == PortState::down ? 0.0 : 1.0; },
      [&](const std::string& host, const Nic& nic, double /*usual*/) {
        out.add(problem, nic.name + " on " + host, "The port is down, and up on most other hosts.",
                "Check its cable, the switch port and the subnet manager.");
        out.place(host, nic.name);
      });
}

void port_rate(const RuleInput& input, RuleOutput& out) {
  const auto gigabits = [](const Nic& nic) {
    return nic.line_rate && !nic.model.empty() && !nic.management && nic.lanes != 1U
               ? std::optional(nic.line_rate->gb_per_second() * 8)
               : std::nullopt;
  };
  const auto with_nics =
      std::ranges::count_if(input.hosts, [](const Host& host) { return !host.node.nics.empty(); });
  // A storage fabric may have the same cards at another rate.
  std::map<const Nic*, std::size_t> fabric_of;
  for (const auto& host : input.hosts) {
    const auto fabrics = fabrics_of(host.node);
    for (std::size_t i = 0; i < fabrics.size(); ++i) {
      for (const auto nic : fabrics[i]) fabric_of[&host.node.nics[nic]] = i;
    }
  }
  against_peers(
      input,
      [&](const Nic& nic) {
        return fmt::format("{} {} {}", nic.model, name_of(nic.layer), fabric_of[&nic]);
      },
      gigabits,
      [&](const std::string& host, const Nic& nic, double usual) {
        // A paste does not show which ports serve storage, so only a lone slow one counts.
        const auto& node = *std::ranges::find(input.summary.info.cluster.nodes, host, &Node::name);
        const auto at = [&](double rate) { return std::ranges::count(node.nics, rate, gigabits); };
        if (is_partial(node) && (at(*gigabits(nic)) > 1 || (at(usual) < 2 && with_nics < 3)))
          return;
        out.add(warning, nic.name + " on " + host,
                fmt::format("The port runs at {:g} Gb/s, and most of the same model at {:g}.",
                            *gigabits(nic), usual),
                "Unless it is meant to, check the cable and the switch port's speed.",
                usual / *gigabits(nic));
        out.place(host, nic.name);
      });
}

void mtu(const RuleInput& input, RuleOutput& out) {
  std::map<unsigned, Words> ports;
  for (const auto& host : input.hosts) {
    for (const auto index : working_ports(host.node, find_fabric(host.node))) {
      const auto& nic = host.node.nics[index];
      if (nic.mtu) ports[*nic.mtu].push_back(nic.name + " on " + host.node.name);
    }
  }
  if (ports.empty() || ports.begin()->first >= 4096) return;
  const auto& [least, names] = *ports.begin();
  const auto efficiency = [](double payload) { return payload / (payload + 82); };
  const auto others =
      ports.size() > 1
          ? fmt::format(", and {} B on other ports; a pair gets the smaller", ports.rbegin()->first)
          : "";
  out.add(ports.size() > 1 ? warning : note, some_of(names),
          fmt::format("The RDMA MTU is {} B{}.", least, others),
          "Set an Ethernet MTU of 4200 or more on all hosts and switches.",
          ports.size() > 1 ? std::optional(efficiency(4096) / efficiency(least)) : std::nullopt);
}

void roce_gid(const RuleInput& /*input*/, const Host& host, RuleOutput& out) {
  Words chosen;
  for (const auto* each : host.cases) {
    for (std::size_t role = 0; role < each->placements.size(); ++role) {
      const auto index = lookup(each->placements[role].env, fabric::gid_index_variable);
      if (index && each->subject.participants[role].host == host.node.name)
        add_once(chosen, *index);
    }
  }
  for (const auto& nic : host.node.nics) {
    const bool picked = std::ranges::any_of(nic.roce_v1_gids, [&](unsigned index) {
      return std::ranges::count(chosen, std::to_string(index)) > 0;
    });
    if (!picked && (nic.roce_v1_gids.empty() || !nic.roce_v2_gids.empty())) continue;
    out.add(warning, nic.name,
            fmt::format("{} RoCE v1, which cannot be routed and has neither DSCP nor ECN.",
                        picked ? "The GID index in use is" : "Its only GIDs are"),
            nic.roce_v2_gids.empty() ? "Enable RoCE v2 on the NIC."
                                     : "Leave the index to UCX, or choose one of " +
                                           format_ranges(nic.roce_v2_gids) + ".");
  }
}

std::uint64_t losses(const CaseResult& result) {
  std::uint64_t total = 0;
  for (const auto kind :
       {Counter::retransmits, Counter::sequence_errors, Counter::drops, Counter::pauses}) {
    if (const auto found = result.counts.find(name_of(kind)); found != result.counts.end())
      total += found->second;
  }
  return total;
}

std::string describe_ports(const RuleInput& input, const CaseResult& result) {
  Words ports;
  for (const auto& name : hosts_of(result.subject)) {
    const auto host =
        std::ranges::find(input.hosts, name, [](const Host& each) { return each.node.name; });
    for (const auto& nic : host != input.hosts.end() ? host->node.nics : std::vector<Nic>{}) {
      if (nic.line_rate)
        add_once(ports, fmt::format("{} {:g} Gb/s ({})", name, nic.line_rate->gb_per_second() * 8,
                                    nic.qos.empty() ? "PFC and trust not readable" : nic.qos));
    }
  }
  return ports.empty() ? "" : " Ports: " + some_of(ports) + ".";
}

/// Across transports too, since more rails from one sender are more senders to the port.
std::vector<Results> incast_sweeps(const RuleInput& input) {
  auto sweeps = group(input.measured, [](const CaseResult& each) {
    const auto& subject = each.subject;
    if (pattern_of(subject) != Pattern::incast) return std::string();
    return fmt::format("{} {} {} {} {}", subject.participants[1].host, memory_name(subject),
                       subject.size.count, setting(each, "wait"),
                       name_of(each.path() != nullptr ? each.path()->carrier : Path::unknown));
  });
  for (auto& sweep : sweeps)
    std::ranges::stable_sort(sweep, {}, [](auto* each) {
      return each->subject.messages()->links.size() *
             std::max(1U, each->path() != nullptr ? each->path()->rails : 1);
    });
  std::erase_if(sweeps, [](const Results& sweep) { return sweep.size() < 2; });
  return sweeps;
}

double mean_of(const CaseResult* result) {
  return result->figures->mean;
}

void incast(const RuleInput& input, RuleOutput& out) {
  for (const auto& sweep : incast_sweeps(input)) {
    const auto* const worst = std::ranges::min(std::span(sweep).subspan(1), {}, mean_of);
    if (mean_of(worst) >= 0.8 * mean_of(sweep.front())) continue;
    const auto trouble = analysis::describe_trouble(worst->counts);
    const bool confirmed = losses(*worst) > 2 * losses(*sweep.front());
    out.add(
        confirmed ? problem : warning, worst->subject.participants[1].host,
        fmt::format("It receives {} GB/s from one sender, but {} from {} over {}, {}.{}",
                    rounded(mean_of(sweep.front())), rounded(mean_of(worst)),
                    counted(worst->subject.messages()->links.size(), "sender"),
                    worst->subject.messages()->transport.name,
                    confirmed ? "with " + trouble : "though the hosts' counters show no more loss",
                    describe_ports(input, *worst)),
        "The senders overrun its port. Make PFC and ECN work for this traffic class on every NIC "
        "and switch, or send from fewer rails.",
        mean_of(sweep.front()) / mean_of(worst));
  }
}

void incast_cleared(const RuleInput& input, RuleOutput& out) {
  for (const auto& sweep : incast_sweeps(input)) {
    const auto* const worst = std::ranges::min(std::span(sweep).subspan(1), {}, mean_of);
    const auto unstable = [](auto* each) {
      return analysis::is_unstable(Metric::bandwidth, *each->figures);
    };
    // A single fast sender can overrun a slow port too, and then no case is a baseline.
    const auto& ceiling = sweep.front()->ceiling;
    if (mean_of(worst) < 0.9 * mean_of(sweep.front()) || std::ranges::any_of(sweep, unstable) ||
        (ceiling && ceiling->verdict == analysis::Rating::low))
      continue;
    out.add(note, worst->subject.participants[1].host,
            fmt::format(
                "It receives {} GB/s from one sender, and no less than {} from up to {}, steadily.",
                rounded(mean_of(sweep.front())), rounded(mean_of(worst)),
                counted(sweep.back()->subject.messages()->links.size(), "sender")),
            "Incast is not the cause at this load; look at the application or the storage.");
  }
}

void unstable(const RuleInput& input, RuleOutput& out) {
  for (const auto* each : input.measured) {
    if (!each->subject.messages() || each->subject.messages()->scope != Scope::inter_node ||
        !analysis::is_unstable(each->subject.metric, *each->figures))
      continue;
    const auto [least, most] = std::ranges::minmax(each->figures->over_time);
    const auto trouble = analysis::describe_trouble(each->counts);
    out.add(warning, describe(each->subject),
            fmt::format("Over time it ran between {} and {}{}.", rounded(least), rounded(most),
                        trouble.empty() ? "" : ", with " + trouble),
            "Look for other traffic on the route, for other work on the hosts, and at the "
            "switches' drop and pause counters.");
    for (const auto& host : hosts_of(each->subject)) out.place(host);
  }
}

/// In milliseconds.
double total(const std::optional<analysis::CpuCost>& cost) {
  return (cost->user + cost->system).count() * 1e3;
}

void polling(const RuleInput& input, RuleOutput& out) {
  const auto test_of = [](const CaseResult& each) {
    const bool costed = each.sender_cost && each.receiver_cost && each.path() != nullptr &&
                        pattern_of(each.subject) == Pattern::pair;
    return costed ? fmt::format("{} {} {} {}", each.subject.benchmark,
                                join(hosts_of(each.subject), " "), memory_name(each.subject),
                                each.subject.size.count)
                  : "";
  };
  for (const auto& results : group(input.measured, test_of)) {
    const auto sleeps = [](auto* each) { return gpupath::sleeps(each->subject); };
    if (std::ranges::all_of(results, sleeps) || std::ranges::none_of(results, sleeps)) continue;
    Words costs;
    for (const auto* each : results) {
      costs.push_back(fmt::format("{} {}: {} and {} at {} GB/s", name_of(each->path()->carrier),
                                  sleeps(each) ? "sleeping" : "polling",
                                  rounded(total(each->sender_cost)),
                                  rounded(total(each->receiver_cost)), rounded(figure_of(each))));
    }
    out.add(note, join(hosts_of(results.front()->subject), " to "),
            "A rank that polls takes a whole core on any transport. CPU ms for each GB, to send "
            "and to receive: " +
                join(costs, "; ") + ".",
            "Judge a transport's CPU cost by the sleeping figures. An application that waits on "
            "events pays those, and some latency.");
  }
}

}  // namespace

std::vector<Rule> network_rules() {
  return {{"port-down", port_down, port_down_unlike_peers, Blame::hardware},
          {"bond-degraded", bond_degraded, nullptr, Blame::hardware},
          {"no-subnet-manager", no_subnet_manager, nullptr, Blame::setting},
          {"port-rate", below_rated_speed, port_rate, Blame::symptom},
          {"incast", nullptr, incast, Blame::fabric},
          {"incast-cleared", nullptr, incast_cleared},
          {"unstable-flow", nullptr, unstable, Blame::symptom},
          {"polling", nullptr, polling},
          {"mtu", nullptr, mtu},
          {"roce-gid", roce_gid}};
}

}  // namespace gpupath::doctor

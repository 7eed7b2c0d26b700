#include "analysis/doctor/rule.hpp"
#include "fabric/variables.hpp"
#include "model/hardware/distance.hpp"
#include "model/hardware/fabrics.hpp"

namespace gpupath::doctor {
namespace {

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
    const auto sign = std::ranges::all_of(node.nics, is_down)  ? Sign::only_port_down
                      : std::ranges::count(nearest, index) > 0 ? Sign::gpus_port_down
                                                               : Sign::port_down;
    out.add(sign == Sign::port_down ? note : warning, node.nics[index].name, sign);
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
      out.add(has_other ? warning : problem, nic.name, Sign::no_subnet_manager);
  }
}

void below_rated_speed(const RuleInput& /*input*/, const Host& host, RuleOutput& out) {
  for (const auto& nic : host.node.nics) {
    // Two lanes are usual with a split cable.
    if (nic.lanes == 1U && nic.line_rate && !nic.management)
      out.add(
          warning, nic.name,
          SlowPort{
              *nic.line_rate, {4 * nic.line_rate->bytes_per_second}, SlowPort::Against::four_lanes},
          4);
  }
  for (const auto& port : host.node.ports) {
    if (!port.rated || !port.line_rate ||
        port.line_rate->bytes_per_second >= port.rated->bytes_per_second)
      continue;
    out.add(warning, port.name,
            SlowPort{*port.line_rate, *port.rated, SlowPort::Against::its_offer},
            port.rated->bytes_per_second / port.line_rate->bytes_per_second);
  }
}

void bond_degraded(const RuleInput& /*input*/, const Host& host, RuleOutput& out) {
  for (const auto& nic : host.node.nics) {
    if (!(nic.bond_members < nic.bond_ports)) continue;
    out.add(problem, nic.name, DegradedBond{nic.bond_members.value_or(0), *nic.bond_ports},
            1.0 * *nic.bond_ports / nic.bond_members.value_or(1));
  }
}

void port_down_unlike_peers(const RuleInput& input, RuleOutput& out) {
  if (input.hosts.size() < policy::fewest_like_parts) return;
  against_peers(
      input, [](const Nic& nic) { return nic.name; },
      [](const Nic& nic) { return nic.state == PortState::down ? 0.0 : 1.0; },
      [&](const std::string& host, const Nic& nic, double /*usual*/) {
        out.add(problem, nic.name, Sign::port_down_unlike_peers).hosts = {host};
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
        out.add(warning, nic.name,
                SlowPort{*nic.line_rate, {usual * 1e9 / 8}, SlowPort::Against::like_ports},
                usual / *gigabits(nic))
            .hosts = {host};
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
  out.add(ports.size() > 1 ? warning : note, "", SmallMtu{least, ports.rbegin()->first, names},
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
    out.add(warning, nic.name, RoceV1{&nic, picked});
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

/// Across transports too, since more rails from one sender are more senders to the port.
std::vector<Results> incast_sweeps(const RuleInput& input) {
  auto sweeps = group(input.measured, [](const CaseResult& each) {
    const auto& subject = each.subject;
    if (pattern_of(subject) != Pattern::incast) return std::string();
    return fmt::format("{} {} {} {} {}", subject.participants[1].host, memory_name(subject),
                       subject.size.count, sleeps(subject),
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
    if (mean_of(worst) >= policy::incast_share * mean_of(sweep.front())) continue;
    Incast found{sweep.front(),
                 worst,
                 losses(*worst) > policy::incast_loss_factor * losses(*sweep.front()),
                 {}};
    const auto& nodes = input.summary.info.cluster.nodes;
    for (const auto& name : hosts_of(worst->subject)) {
      if (const auto node = std::ranges::find(nodes, name, &Node::name); node != nodes.end())
        found.nodes.push_back(&*node);
    }
    out.add(found.with_losses ? problem : warning, "", found,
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
    if (mean_of(worst) < policy::no_incast_share * mean_of(sweep.front()) ||
        std::ranges::any_of(sweep, unstable) ||
        (ceiling && ceiling->verdict == analysis::Rating::low))
      continue;
    out.add(note, "", NoIncast{sweep.front(), worst, sweep.back()});
  }
}

void unstable(const RuleInput& input, RuleOutput& out) {
  for (const auto* each : input.measured) {
    if (!each->subject.messages() || each->subject.messages()->scope != Scope::inter_node ||
        !analysis::is_unstable(each->subject.metric, *each->figures))
      continue;
    out.add(warning, "", Unstable{each}).hosts = hosts_of(each->subject);
  }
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
    out.add(note, "", PollingCosts{results});
  }
}

}  // namespace

std::vector<RuleEntry> network_rules() {
  return {{Rule::port_down, port_down, port_down_unlike_peers, Bearing::hardware},
          {Rule::bond_degraded, bond_degraded, nullptr, Bearing::hardware},
          {Rule::no_subnet_manager, no_subnet_manager, nullptr, Bearing::setting},
          {Rule::port_rate, below_rated_speed, port_rate, Bearing::symptom},
          {Rule::incast, nullptr, incast, Bearing::fabric},
          {Rule::incast_cleared, nullptr, incast_cleared},
          {Rule::unstable_flow, nullptr, unstable, Bearing::symptom},
          {Rule::polling, nullptr, polling},
          {Rule::mtu, nullptr, mtu},
          {Rule::roce_gid, roce_gid}};
}

}  // namespace gpupath::doctor

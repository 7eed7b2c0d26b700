#include "analysis/doctor/rule.hpp"
#include "fabric/variables.hpp"
#include "model/hardware/distance.hpp"
#include "model/hardware/fabrics.hpp"

namespace gpupath::doctor {
namespace {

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
    total += result.counts.find(kind).value_or(0);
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

void congestion(const RuleInput& input, RuleOutput& out) {
  auto impacts = analysis::impacts_of(input.summary.cases);
  std::erase_if(impacts, [](const analysis::Impact& each) { return !each.is_damage(); });
  if (impacts.empty()) return;
  const auto factor = [](auto& each) { return each.factor(&analysis::Figures::median); };
  const auto worst = std::ranges::max(impacts, {}, factor);
  out.add(warning, "", worst, factor(worst));
}

void unstable(const RuleInput& input, RuleOutput& out) {
  for (const auto* each : input.measured) {
    if (!each->subject.messages() || each->subject.messages()->scope != Scope::inter_node ||
        tests_congestion(each->subject) ||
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
  return {{Rule::incast, nullptr, incast, Bearing::fabric},
          {Rule::incast_cleared, nullptr, incast_cleared},
          {Rule::unstable_flow, nullptr, unstable, Bearing::symptom},
          {Rule::congestion, nullptr, congestion},
          {Rule::polling, nullptr, polling},
          {Rule::mtu, nullptr, mtu},
          {Rule::roce_gid, roce_gid}};
}

}  // namespace gpupath::doctor

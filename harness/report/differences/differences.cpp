#include "report/differences/differences.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "fabric/nccl/settings.hpp"
#include "fabric/observation.hpp"
#include "fabric/variables.hpp"
#include "report/differences/traits.hpp"
#include "report/wording/parts.hpp"

namespace gpupath::report {
namespace {

using compare::ComparedCase;
using compare::Observation;

struct HostTraits {
  /// Empty for the traits of the runs themselves.
  std::string host;
  /// By name. Where a side's runs differ, the value lists them all.
  std::map<std::string, Trait> traits;
};
/// By `Naming::slot`; the runs' own are under nothing.
using SideTraits = std::map<std::optional<std::string>, HostTraits>;

Trait setting_trait(const std::string& name, const std::string& value, double weight,
                    Trait::Area area = Trait::Area::any) {
  return {name, value, weight, area, {}, {}, true};
}

void add_trait(HostTraits& host, const Trait& trait) {
  const auto [known, is_new] = host.traits.try_emplace(trait.name, trait);
  auto& value = known->second.value;
  if (!is_new && !contains(" | " + value + " | ", " | " + trait.value + " | "))
    value += " | " + trait.value;
}

bool uses_device(const Observation& seen, const Trait& trait,
                 const std::optional<std::string>& slot) {
  if (trait.device.empty() || seen.result == nullptr) return true;
  const auto& ends = seen.subject->participants;
  const auto& placements = seen.result->placements;
  for (std::size_t role = 0; role < ends.size(); ++role) {
    if (slot != seen.slots[role]) continue;
    const auto named = role < placements.size() ? fabric::devices_of(placements[role]) : Words{};
    const auto is_it = [&](const std::string& device) {
      return device.substr(0, device.find(':')) == trait.device;
    };
    if (trait.area == Trait::Area::gpu
            ? ends[role].gpu && trait.device == fmt::format("GPU{}", *ends[role].gpu)
            : named.empty() || std::ranges::any_of(named, is_it))
      return true;
  }
  return false;
}

bool bears_on(const Trait& trait, const std::optional<std::string>& slot, const Observation& seen) {
  const auto& subject = *seen.subject;
  if (slot && std::ranges::count(seen.slots, *slot) == 0) return false;
  switch (trait.area) {
    case Trait::Area::any: return true;
    case Trait::Area::messages: return subject.transport() != nullptr && !uses_nccl(subject);
    case Trait::Area::gpu: return !gpus_of(subject).empty() && uses_device(seen, trait, slot);
    case Trait::Area::network: return is_between_hosts(subject) && uses_device(seen, trait, slot);
  }
  return false;
}

/// Whether the ceiling went the way of the figure, and the lower one is set by a link of `trait`.
bool moves_ceiling(const Trait& trait, const ComparedCase& compared) {
  const auto* const base = compared.base.result;
  const auto* const other = compared.other.result;
  if (trait.device.empty() || base == nullptr || other == nullptr || !base->ceiling ||
      !other->ceiling)
    return false;
  const bool rose = compared.change.ratio > 1;
  const auto& lower = *(rose ? base : other)->ceiling;
  const auto& higher = *(rose ? other : base)->ceiling;
  return trait.hop == lower.hop.kind && trait.device == lower.hop.device &&
         higher.rates.high > 1.05 * lower.rates.high;
}

/// What was set for one case, or seen in it.
std::map<std::string, Trait> traits_of(const Observation& seen) {
  std::map<std::string, Trait> traits;
  const auto add = [&](const std::string& name, const std::string& value, double weight) {
    traits[name] = {name, value, weight};
  };
  const auto& subject = *seen.subject;
  add("measured by", subject.origin ? name_of(subject.origin->tool) : "gpupath", 0.3);
  if (seen.result == nullptr || is_imported(subject)) return traits;
  add("GPU driver", seen.simulated ? "simulated" : "real", 1);
  if (subject.transport()) add("transport", subject.transport()->name, 0.8);
  if (const auto* path = seen.result->path(); path != nullptr && path->overall() != Path::unknown) {
    add("observed path", describe_path(*path), 0.85);
    if (!path->protocol.empty() && !uses_nccl(subject))
      add("UCX protocol", fabric::is_eager(path->protocol) ? "eager" : "rendezvous", 0.55);
    if (path->rails > 0 && is_between_hosts(subject))
      add("rails", std::to_string(path->rails), 0.6);
  }
  if (seen.result->placements.empty() || subject.local()) return traits;
  if (uses_nccl(subject)) add("NCCL", seen.result->placements.front().library_version, 0.7);
  for (const auto& [name, value] : seen.result->placements.front().env) {
    if (uses_nccl(subject) ? fabric::configures_nccl(name) : fabric::bears_on_figures(name))
      traits[name] = setting_trait(name, value, 0.65);
  }
  return traits;
}

class Ranking {
 public:
  explicit Ranking(const std::vector<ComparedCase>& cases) : cases_(cases) {
    for (std::size_t i = 0; i < cases.size(); ++i) {
      for (const auto& slot : cases[i].base.slots) cases_on_[slot].insert(i);
      cases_on_[std::nullopt].insert(i);
    }
  }

  void add_host(const std::optional<std::string>& slot, const HostTraits& base,
                const HostTraits& other) {
    for_each_difference(base.traits, other.traits, [&](const Trait& trait, Entry& entry) {
      if (!other.host.empty()) entry.difference.hosts.push_back(other.host);
      for (const auto i : cases_on_[slot]) {
        if (!bears_on(trait, slot, cases_[i].base) && !bears_on(trait, slot, cases_[i].other))
          continue;
        entry.cases.insert(i);
        entry.difference.moves_ceiling |= changed(i) && moves_ceiling(trait, cases_[i]);
      }
    });
  }

  void add_case(std::size_t i) {
    auto base = traits_of(cases_[i].base);
    auto other = traits_of(cases_[i].other);
    if (is_imported(*cases_[i].base.subject) || is_imported(*cases_[i].other.subject)) {
      for (auto* traits : {&base, &other})
        std::erase_if(*traits, [](auto& each) { return each.first != "measured by"; });
    }
    for_each_difference(base, other,
                        [&](const Trait& /*trait*/, Entry& entry) { entry.cases.insert(i); });
  }

  std::vector<Difference> take() {
    std::size_t all_changed = 0;
    for (std::size_t i = 0; i < cases_.size(); ++i) all_changed += changed(i) ? 1U : 0U;
    std::multimap<double, Difference, std::greater<>> ranked;
    for (auto& [key, entry] : entries_) {
      auto& difference = entry.difference;
      double unmoved = 0;
      for (const auto i : entry.cases) {
        difference.bears_on += changed(i) ? 1U : 0U;
        unmoved += cases_[i].change.outcome == compare::Outcome::same ? 1 : 0;
      }
      // A cause covers the cases that changed, and few of those that stayed.
      const double covered = static_cast<double>(difference.bears_on) /
                             std::max(1.0, static_cast<double>(all_changed));
      const double wasted = unmoved / std::max(1.0, static_cast<double>(entry.cases.size()));
      ranked.emplace(
          entry.weight * (0.05 + covered) * (1 - wasted / 2) * (difference.moves_ceiling ? 3 : 1),
          std::move(difference));
    }
    std::vector<Difference> all;
    all.reserve(ranked.size());
    for (auto& entry : ranked) all.push_back(std::move(entry.second));
    return all;
  }

 private:
  struct Entry {
    Difference difference;
    double weight = 0;
    std::set<std::size_t> cases = {};
  };
  using Traits = std::map<std::string, Trait>;

  [[nodiscard]] bool changed(std::size_t i) const { return is_change(cases_[i].change.outcome); }

  void for_each_difference(const Traits& base, const Traits& other,
                           const std::function<void(const Trait&, Entry&)>& visit) {
    auto all = base;
    all.insert(other.begin(), other.end());
    for (const auto& [name, trait] : all) {
      const bool given = trait.is_a_setting;
      const bool known = given || (base.contains(name) && other.contains(name));
      const std::string absent = given ? "none" : "unknown";
      const Difference difference{name, base.contains(name) ? base.at(name).value : absent,
                                  other.contains(name) ? other.at(name).value : absent};
      if (difference.base == difference.other) continue;
      visit(trait, entries_
                       .try_emplace({name, difference.base, difference.other},
                                    Entry{difference, known ? trait.weight : trait.weight / 100})
                       .first->second);
    }
  }

  const std::vector<ComparedCase>& cases_;
  std::map<std::optional<std::string>, std::set<std::size_t>> cases_on_;
  std::map<std::array<std::string, 3>, Entry> entries_;
};

SideTraits traits_of(const compare::Side& side, compare::Naming naming) {
  SideTraits all{{std::nullopt, {}}};
  for (const auto& run : side.runs) {
    const auto& info = run.info;
    if (!info.label.empty())
      add_trait(all[std::nullopt], setting_trait(users_note, info.label, 0.6));
    for (const auto& [name, value] : info.environment) {
      if (fabric::configures_mpi(name))
        add_trait(all[std::nullopt], setting_trait(name, value, 0.5, Trait::Area::messages));
    }
    const auto traits = detailed_traits(run);
    for (std::size_t node = 0; node < traits.size(); ++node) {
      // An import without a topology has a host of which nothing is known.
      if (traits[node].empty()) continue;
      auto& host = all[naming.slot(info.cluster, node)];
      host.host = info.cluster.nodes[node].name;
      for (const auto& trait : traits[node]) add_trait(host, trait);
    }
  }
  return all;
}

std::vector<Difference> differences_between(const SideTraits& base, const SideTraits& other,
                                            const std::vector<ComparedCase>& cases) {
  Ranking ranking(cases);
  for (const auto& [slot, host] : base) {
    if (const auto found = other.find(slot); found != other.end())
      ranking.add_host(slot, host, found->second);
  }
  for (std::size_t i = 0; i < cases.size(); ++i) ranking.add_case(i);
  return ranking.take();
}

}  // namespace

std::vector<Difference> differences_of(const compare::Comparison& comparison) {
  return differences_between(traits_of(*comparison.base, comparison.naming),
                             traits_of(*comparison.other, comparison.naming), comparison.cases);
}

std::vector<std::vector<Difference>> differences_of(const compare::Fleet& fleet) {
  std::vector<std::vector<Difference>> all;
  if (fleet.outliers() == 0) return all;
  SideTraits hosts;
  for (const auto& side : fleet.sides)
    hosts.merge(traits_of(side, {compare::Naming::Hosts::by_name}));
  for (const auto& each : std::span(fleet.members).first(fleet.outliers()))
    all.push_back(differences_between({{"", hosts[each.outlying_cases.front().base.host]}},
                                      {{"", hosts[each.host]}}, each.outlying_cases));
  return all;
}

}  // namespace gpupath::report

#include "report/differences/transports.hpp"

#include <algorithm>

namespace gpupath::report {
namespace {

using Row = std::vector<const CaseResult*>;

bool is_plain_auto(const Transport& transport) {
  const auto& options = transport.options;
  return transport.path == RequestedPath::automatic && !options.nic && !options.rails &&
         !options.fabric && options.env.empty() && transport.overrides.empty();
}

std::size_t best_of(const Row& row) {
  return static_cast<std::size_t>(
      std::ranges::max_element(row, {},
                               [&](auto* each) { return advantage_of(*each, *row.front()); }) -
      row.begin());
}

TransportComparison compare_group(Row results) {
  std::stable_partition(results.begin(), results.end(), [](auto* each) {
    return is_plain_auto(each->subject.messages()->transport);
  });
  TransportComparison comparison;
  comparison.has_auto = is_plain_auto(results.front()->subject.messages()->transport);
  std::map<Bytes, Row> by_size;
  for (const auto* each : results)
    add_once(comparison.transports, each->subject.messages()->transport.name);
  for (const auto* each : results) {
    auto& row = by_size.try_emplace(each->subject.size, comparison.transports.size()).first->second;
    row[static_cast<std::size_t>(
        std::ranges::find(comparison.transports, each->subject.messages()->transport.name) -
        comparison.transports.begin())] = each;
  }
  for (auto& entry : by_size) {
    if (std::ranges::count(entry.second, nullptr) == 0)
      comparison.rows.push_back(std::move(entry.second));
  }
  return comparison;
}

void add_settings(const CaseResult& winner, const CaseResult& usual,
                  TransportComparison::Advice& advice) {
  for (std::size_t role = 0; role < std::min(winner.placements.size(), usual.placements.size());
       ++role) {
    auto& settings = advice.settings[winner.subject.participants[role].host];
    const auto& own = winner.placements[role].env;
    for (const auto& variable : usual.placements[role].env) {
      if (!own.contains(variable.first)) settings[variable.first] = std::nullopt;
    }
    for (const auto& [name, value] : own) {
      if (lookup(usual.placements[role].env, name) != value) settings[name] = value;
    }
  }
  if (advice.settings.empty()) return;
  const auto first = advice.settings.begin()->second;
  if (std::ranges::all_of(advice.settings,
                          [&](const auto& entry) { return entry.second == first; }))
    advice.settings = {{"", first}};
}

}  // namespace

double advantage_of(const CaseResult& first, const CaseResult& second) {
  return advantage(first.subject.metric, first.figures->median, second.figures->median);
}

bool beats(const CaseResult& first, const CaseResult& second) {
  const auto& ours = first.figures->interval;
  const auto& theirs = second.figures->interval;
  return advantage_of(first, second) >= 1.03 && ours && theirs &&
         (ours->low > theirs->high || ours->high < theirs->low);
}

std::vector<TransportComparison::Lead> TransportComparison::leads() const {
  std::vector<Lead> found;
  // Until some transport beats another, none leads.
  for (const auto& row : rows) {
    const auto best = best_of(row);
    const auto is_beaten = [&](const CaseResult* each) { return beats(*row[best], *each); };
    if (found.empty() ? std::ranges::any_of(row, is_beaten)
                      : is_beaten(row[found.back().transport]))
      found.push_back({row.front()->subject.size, best});
  }
  return found;
}

TransportComparison::Shortfall TransportComparison::shortfall() const {
  const auto share = [](const Row& row) { return advantage_of(*row.front(), *row[best_of(row)]); };
  const auto& worst = *std::ranges::min_element(rows, {}, share);
  return {worst.front()->subject.size, share(worst)};
}

std::optional<TransportComparison::Advice> TransportComparison::advice() const {
  std::optional<Advice> best;
  for (std::size_t transport = 1; has_auto && transport < transports.size(); ++transport) {
    Advice each{transport};
    for (const auto& row : rows) {
      const auto& ours = *row[transport];
      if (beats(*row.front(), ours)) each.losses.push_back(ours.subject.size);
      if (!beats(ours, *row.front())) continue;
      each.wins.push_back(ours.subject.size);
      each.greatest_gain = std::max(each.greatest_gain, advantage_of(ours, *row.front()));
      each.sure = each.sure && ours.figures->launches > 1 && row.front()->figures->launches > 1;
    }
    const auto merit = [](const Advice& advice) {
      return std::pair(advice.wins.size(), advice.greatest_gain);
    };
    if (!each.wins.empty() && (!best || merit(each) > merit(*best))) best = each;
  }
  if (best) add_settings(*rows.front()[best->transport], *rows.front().front(), *best);
  return best;
}

std::vector<TransportComparison> compare_transports(const std::vector<CaseResult>& cases) {
  std::vector<Row> groups;
  std::map<std::string, std::size_t> positions;
  for (const auto& each : cases) {
    const auto pattern = pattern_of(each.subject);
    if (!each.figures || !each.subject.messages() || pattern == Pattern::gpu_nic ||
        pattern == Pattern::all_pairs)
      continue;
    auto bare = each.subject;
    bare.messages()->transport = {};
    const auto position = positions.try_emplace(series_id(bare), groups.size()).first->second;
    (position == groups.size() ? groups.emplace_back() : groups[position]).push_back(&each);
  }
  std::vector<TransportComparison> comparisons;
  for (auto& group : groups) {
    if (auto comparison = compare_group(std::move(group));
        comparison.transports.size() > 1 && !comparison.rows.empty())
      comparisons.push_back(std::move(comparison));
  }
  return comparisons;
}

}  // namespace gpupath::report

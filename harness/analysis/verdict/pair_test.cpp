#include "analysis/verdict/pair_test.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "model/all_pairs.hpp"

namespace gpupath::analysis {
namespace {

std::string pair_test_id(Case subject) {
  subject.participants.clear();
  subject.messages()->links.clear();
  subject.messages()->retest = false;
  return fmt::format("{}/rail={}", case_id(subject), subject.messages()->rail);
}

/// Of speeds, in which more is better.
double upper_quantile(std::vector<double>& speeds, double fraction) {
  const auto at =
      speeds.begin() + std::lround(std::ceil(fraction * static_cast<double>(speeds.size() - 1)));
  std::ranges::nth_element(speeds, at);
  return *at;
}

/// The median of the pairs that are not slow. Two slow hosts of four are in most pairs, so the
/// plain median would be theirs.
double usual_speed(std::map<std::uint32_t, std::vector<double>>& of_host) {
  std::vector<double> bests;
  bests.reserve(of_host.size());
  for (auto& entry : of_host) bests.push_back(upper_quantile(entry.second, 0.75));
  const double least = 0.85 * upper_quantile(bests, 0.5);
  std::vector<double> normal;
  for (const auto& entry : of_host)
    std::ranges::copy_if(entry.second, std::back_inserter(normal),
                         [&](double speed) { return speed >= least; });
  return median(std::move(normal));
}

}  // namespace

std::vector<PairTest> PairTest::all_of(const Evidence& evidence) {
  std::vector<PairTest> tests;
  std::map<std::string, std::size_t> positions;
  const auto test_of = [&](const Case& subject) -> PairTest& {
    const auto [position, is_new] = positions.try_emplace(pair_test_id(subject), tests.size());
    if (is_new) tests.emplace_back().example_ = &subject;
    return tests[position->second];
  };
  for (const auto& matrix : evidence.summary.matrices) test_of(matrix.example).matrix_ = &matrix;
  for (const auto& each : evidence.summary.cases) {
    if (is_judged_in_pairs(evidence.summary, each)) test_of(each.subject).add(evidence, each);
  }
  for (auto& test : tests) test.find_usual_figures(evidence);
  return tests;
}

void PairTest::add(const Evidence& evidence, const CaseResult& result) {
  const auto& subject = result.subject;
  const auto& cluster = evidence.summary.info.cluster;
  auto cell = cell_of(cluster, result);
  if (matrix_ != nullptr) {
    if (!result.figures) unmeasured_[{cell.from, cell.to}] = &result;
    return;
  }
  if (cell.rating == Rating::low && !evidence.is_below_ceiling(result)) cell.rating.reset();
  if (!has_independent_flows(subject)) {
    cells_.push_back(cell);
    results_.push_back(&result);
    return;
  }
  std::map<std::string, double> figures;
  for (const auto& flow : result.figures->flows) figures[flow.name] += flow.figure;
  const auto links = links_of(subject);
  cell.ceiling /= static_cast<float>(links.size());
  if (cell.rating != Rating::suspect) cell.rating.reset();
  for (const auto link : links) {
    cell.from =
        static_cast<std::uint32_t>(cluster.ranks[subject.participants[link.from].rank].node);
    cell.to = static_cast<std::uint32_t>(cluster.ranks[subject.participants[link.to].rank].node);
    cell.in_round = static_cast<float>(links.size() == 1 ? result.figures->median
                                                         : figures[name_of(subject, link)]);
    cells_.push_back(cell);
    results_.push_back(&result);
  }
}

std::optional<double> PairTest::least_share() const {
  if (const auto given = fleet_share_of(*example_)) return given;
  // Latency differs with the number of switches, and gpu-nic with the distance, by design.
  if (example_->metric != Metric::bandwidth || pattern_of(*example_) == Pattern::gpu_nic)
    return std::nullopt;
  if (matrix_ != nullptr) return slow_pair_threshold;
  if (example_->size.count < 1U << 20U) return std::nullopt;
  // Flows that run at once share uplinks unevenly.
  return has_independent_flows(*example_) ? 0.5 : slow_pair_threshold;
}

void PairTest::find_usual_figures(const Evidence& evidence) {
  std::map<std::string, std::size_t> kinds;
  for (const auto& node : evidence.nodes)
    kinds_.push_back(kinds.try_emplace(kind_of(node, *example_), kinds.size()).first->second);
  kind_count_ = kinds.size();
  classes_.resize(kind_count_ * kind_count_);
  if (!least_share()) return;

  const auto metric = example_->metric;
  std::map<std::size_t, std::map<std::uint32_t, std::vector<double>>> speeds;
  for (const auto& cell : cells()) {
    if (cell.failed || !(cell.figure() > 0)) continue;
    for (const auto host : {cell.from, cell.to})
      speeds[class_of(cell)][host].push_back(advantage(metric, cell.figure(), 1));
  }
  for (auto& [index, of_host] : speeds) {
    std::map<std::size_t, std::size_t> hosts_of_kind;
    for (const auto& entry : of_host) ++hosts_of_kind[kinds_[entry.first]];
    // A host that is the only one of its kind is in all of these pairs.
    const bool has_peers =
        of_host.size() >= 3 &&
        std::ranges::all_of(hosts_of_kind, [](auto& entry) { return entry.second >= 2; });
    classes_[index] = {advantage(metric, usual_speed(of_host), 1), has_peers};
  }
}

std::string PairTest::name() const {
  const auto& messages = *example_->messages();
  const auto where = matrix_ != nullptr                 ? fmt::format(", rail {}", messages.rail)
                     : has_independent_flows(*example_) ? " in a " + name_of(messages.pattern)
                                                        : "";
  return fmt::format("{} {} over {} at {}{}", example_->benchmark, memory_name(*example_),
                     messages.transport.name, format_bytes(example_->size), where);
}

const CaseResult* PairTest::result_of(std::uint32_t cell) const {
  if (matrix_ == nullptr) return results_[cell];
  const auto found = unmeasured_.find({cells()[cell].from, cells()[cell].to});
  return found != unmeasured_.end() ? found->second : nullptr;
}

PairEnd PairTest::end_at(std::uint32_t cell, std::size_t role) const {
  if (matrix_ == nullptr)
    return has_independent_flows(*example_) ? PairEnd{} : end_of(*results_[cell], role);
  const auto found = matrix_->ends.find(role == 0 ? cells()[cell].from : cells()[cell].to);
  return found != matrix_->ends.end() ? found->second : PairEnd{};
}

double PairTest::usual(const PairCell& cell) const {
  return classes_[class_of(cell)].usual;
}

bool PairTest::is_judged(const PairCell& cell) const {
  return has_limit(*example_) || cell.rating == Rating::normal || cell.rating == Rating::low ||
         classes_[class_of(cell)].has_peers;
}

bool PairTest::expects(Criterion criterion) const {
  if (criterion == Criterion::peers) return fleet_share_of(*example_).has_value();
  return criterion == Criterion::limit ? has_limit(*example_) : example_->expect.has_value();
}

std::string PairTest::complaint(std::uint32_t index, Criterion criterion) const {
  const auto& cell = cells()[index];
  if (cell.failed || std::isnan(cell.figure())) {
    const auto* const result = result_of(index);
    return criterion == Criterion::failure && result != nullptr && went_wrong(*result)
               ? result->reason.text
               : "";
  }
  if (criterion == Criterion::failure) return {};
  if (criterion == Criterion::peers)
    return share(cell) < least_share().value_or(0)
               ? describe_against_peers(example_->metric, cell.figure(), usual(cell))
               : "";
  if (criterion == Criterion::limit && !has_limit(*example_))
    return cell.rating == Rating::low ? describe_against_ceiling(reading_of(cell)) : "";
  if (!example_->expect) return {};
  if (criterion == Criterion::unknown && expects(Criterion::peers) && !is_judged(cell))
    return too_few_peers;

  auto reading = matrix_ != nullptr ? reading_of(cell) : reading_of(*results_[index]);
  if (has_independent_flows(*example_)) {
    reading.figure = cell.figure();
    reading.ceiling = reading_of(cell).ceiling;
  }
  using Kind = Shortfall::Kind;
  const auto kind = criterion == Criterion::limit    ? Kind::figure
                    : criterion == Criterion::path   ? Kind::path
                    : criterion == Criterion::errors ? Kind::errors
                                                     : Kind::unknown;
  Words texts;
  for (auto& each : shortfalls_of(reading, *example_->expect)) {
    if (each.kind == kind) texts.push_back(std::move(each.text));
  }
  return join(texts, "; ");
}

std::vector<Edge> PairTest::edges(Criterion criterion) const {
  const auto all = cells();
  const bool of_speed = criterion == Criterion::peers || criterion == Criterion::limit;
  if (!of_speed && criterion != Criterion::failure && !example_->expect) return {};
  // Under four hosts, every pair ran alone.
  const bool in_rounds = matrix_ != nullptr && matrix_->ends.size() >= 4;
  std::vector<Edge> found;
  found.reserve(all.size());
  for (std::uint32_t i = 0; i < all.size(); ++i) {
    const auto& cell = all[i];
    const bool bad = !complaint(i, criterion).empty();
    if (!bad && (cell.failed || std::isnan(cell.figure()))) continue;
    const bool retested = of_speed && !std::isnan(cell.alone);
    const bool slow = criterion == Criterion::peers || share(cell) < slow_pair_threshold;
    found.push_back({{cell.from, cell.to},
                     i,
                     bad,
                     bad && of_speed && in_rounds && !retested && slow,
                     retested});
  }
  return std::ranges::any_of(found, &Edge::bad) ? found : std::vector<Edge>{};
}

bool is_judged_in_pairs(const Summary& summary, const CaseResult& result) {
  const auto& subject = result.subject;
  const auto& ends = subject.participants;
  const auto is_placed = [&](const Participant& who) {
    return who.rank < summary.info.cluster.ranks.size();
  };
  // An import does not name its partner host.
  if (!subject.messages() || is_imported(subject) || hosts_of(subject).size() < 2 ||
      !std::ranges::all_of(ends, is_placed))
    return false;
  return has_independent_flows(subject) ? result.figures.has_value()
                                        : ends.size() == 2 && !is_concurrent(pattern_of(subject));
}

}  // namespace gpupath::analysis

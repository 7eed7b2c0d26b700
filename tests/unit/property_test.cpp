// Seeded through RC_PARAMS, which ctest sets.
#include <rapidcheck.h>

#include <set>

#include "../fuzz/parsers.hpp"
#include "engine/sampling/common_window.hpp"
#include "support.hpp"
#include "topology/placement.hpp"

namespace gpupath {
namespace {

TEST(Property, AWrittenSizeReadsBack) {
  EXPECT_TRUE(rc::check([] {
    const Bytes size{*rc::gen::inRange<std::uint64_t>(0, 1U << 20U) << *rc::gen::inRange(0U, 20U)};
    RC_ASSERT(parse_bytes(format_bytes(size)).count == size.count);
  }));
}

TEST(Property, RanksKeepToAllowedCpusAndShareOnlyWhenTheyMust) {
  const auto whole = two_socket();
  EXPECT_TRUE(rc::check([&] {
    auto node = whole;
    const auto allowed = *rc::gen::nonEmpty(
        rc::gen::container<std::vector<unsigned>>(rc::gen::resize(100, rc::gen::inRange(0U, 16U))));
    const std::set<unsigned> allowed_set(
        allowed.begin(), allowed.begin() + *rc::gen::inRange<long>(1, std::ssize(allowed) + 1));
    for (auto& domain : node.numa) {
      for (auto& core : domain.cores)
        std::erase_if(core, [&](unsigned cpu) { return !allowed_set.contains(cpu); });
      std::erase(domain.cores, CpuList{});
    }
    node.gpus.own().resize(*rc::gen::inRange(0U, 5U));
    const auto count = *rc::gen::inRange(1U, 12U);
    std::multiset<unsigned> used;
    const auto ranks = topology::place_ranks(node, count);
    for (const auto& rank : ranks) used.insert(rank.cpus.begin(), rank.cpus.end());
    for (const auto& rank : ranks) {
      RC_ASSERT(std::ranges::includes(allowed_set, rank.cpus));
      RC_ASSERT(rank.shares_cpus == (used.count(rank.cpus.at(0)) > 1));
      RC_ASSERT(!rank.shares_cpus || count > allowed_set.size());
    }
  }));
}

TEST(Property, SteadyFlowsKeepTheirRatesInTheCommonWindow) {
  EXPECT_TRUE(rc::check([] {
    std::vector<engine::Timeline> flows(*rc::gen::inRange(1U, 9U));
    std::vector<int> periods;
    for (auto& flow : flows) {
      periods.push_back(*rc::gen::inRange(1, 100));
      for (int time = *rc::gen::inRange(0, 200); time < 1000; time += periods.back()) {
        flow.push_back({Clock::time_point(std::chrono::seconds{time}), flow.size()});
      }
    }
    const auto window = engine::common_window(flows, Seconds{100}).value();
    for (std::size_t i = 0; i < flows.size(); ++i) {
      RC_ASSERT(std::abs(window.length.count() / window.operations[i] - periods[i]) < 1e-6);
    }
  }));
}

TEST(Property, ADamagedConfigLoadsOrIsRefusedWithItsPlace) {
  EXPECT_TRUE(rc::check([] {
    std::string text =
        "sampling: {precision: 1%}\ntests:\n  - benchmark: [bw, memcpy]\n    size: {from: 1, to: "
        "4MiB}\n    gpus: {ids: [0]}\n";
    for (int edits = *rc::gen::inRange(1, 4); edits > 0; --edits) {
      text[*rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, text.size()))] =
          *rc::gen::elementOf(std::string("[]{}:,-&*#? \n\t09x\"'"));
    }
    const auto message = refusal([&] { config_from(text); });
    RC_ASSERT(message == "(accepted)" || message.starts_with("c.yaml:"));
  }));
}

/// A byte changed, a stretch cut out or doubled, or a number made extreme.
void damage(std::string& text) {
  const auto below = [](std::size_t limit) {
    return *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, limit));
  };
  const auto at = below(text.size() + 1);
  const auto digit = std::min(text.size(), text.find_first_of("0123456789", at));
  switch (below(4)) {
    case 0: text.replace(at, 1, 1, static_cast<char>(below(256))); break;
    case 1: text.erase(at, below(40)); break;
    case 2: text.insert(at, text.substr(at, below(40))); break;
    default:
      text.replace(digit, 1, *rc::gen::elementOf(Words{"0", "9", "-1", "1e300", "4294967296"}));
  }
}

TEST(Property, EveryParserTakesItsExamplesAndSurvivesDamagedOnes) {
  for (const auto& parser : fuzz::parsers()) {
    for (const auto& text : parser.examples)
      EXPECT_EQ(refusal([&] { parser.feed(text); }), "(accepted)") << text;
    EXPECT_TRUE(rc::check(parser.name, [&] {
      auto text = *rc::gen::elementOf(parser.examples);
      for (int edits = *rc::gen::inRange(1, 4); edits > 0; --edits) damage(text);
      RC_ASSERT(!refusal([&] { parser.feed(text); }).empty());
    }));
  }
}

}  // namespace
}  // namespace gpupath

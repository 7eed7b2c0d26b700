#include <rapidcheck.h>

#include "../fuzz/parsers.hpp"
#include "readers/readers.hpp"
#include "test_cluster.hpp"

namespace gpupath {
namespace {

std::multiset<std::string> figures_in(const std::string& text) {
  readers::ImportedResults imported;
  readers::read_paste("paste", text, imported);
  std::multiset<std::string> figures;
  for (const auto& each : analysis::summarize(readers::as_run(imported, std::nullopt)).cases) {
    if (each.figures)
      figures.insert(fmt::format("{} {} {} {}", name_of_import(each.subject),
                                 each.subject.transport() ? memory_name(each.subject) : "",
                                 each.subject.size.count, each.figures->median));
  }
  return figures;
}

TEST(Property, JoiningTwoPastesNeverChangesTheFiguresOfEither) {
  const auto examples = fuzz::paste_examples();
  EXPECT_TRUE(rc::check([&] {
    const auto pick = [&] { return *rc::gen::resize(100, rc::gen::elementOf(examples)); };
    // The first may be cut after any line.
    auto first = pick();
    if (*rc::gen::arbitrary<bool>())
      first.erase(
          first.find('\n', *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, first.size()))) +
          1);
    // What follows a command is rightly taken for its output.
    RC_PRE(!contains(first.substr(first.rfind('\n', first.size() - 2) + 1), "$ "));
    const auto second = pick();
    const auto* const gap = *rc::gen::element("", "\n", "And on the other machine, we get this:\n");
    auto expected = figures_in(first);
    expected.merge(figures_in(second));
    const auto joined = figures_in(first + gap + second);
    // A repeated perftest table is its server's copy.
    RC_ASSERT(std::set(joined.begin(), joined.end()) == std::set(expected.begin(), expected.end()));
  }));
}

}  // namespace

}  // namespace gpupath

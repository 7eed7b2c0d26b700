#include "report/document/document.hpp"

#include "support.hpp"

namespace gpupath {
namespace {

using report::TextTable;

TextTable two_levels(TextTable::Level::Kind kind) {
  TextTable table;
  for (const int value : {8, 4})
    table.add_row({{"x", std::to_string(value), report::right,
                    TextTable::Level{kind, static_cast<double>(value)}}});
  return table;
}

TEST(Terminal, GetsBarsAndHeatAndAPipeGetsNeither) {
  using enum TextTable::Level::Kind;
  const Environment utf8{{"LANG", "C.UTF-8"}};
  EXPECT_EQ(two_levels(bar).render(report::style_for(true, utf8)), "  x\n  8 ████████\n  4 ████\n");
  EXPECT_EQ(two_levels(bar).render(report::style_for(true, {})), "  x\n  8 ########\n  4 ####\n");
  EXPECT_THAT(two_levels(heat).render(report::style_for(true, utf8)), HasSubstr("\x1b["));
  EXPECT_EQ(two_levels(heat).render(report::style_for(true, {{"NO_COLOR", "1"}})),
            "  x\n  8#\n  4.\n");
  for (const auto kind : {bar, heat})
    EXPECT_EQ(two_levels(kind).render(report::style_for(false, utf8)), "  x\n  8\n  4\n");
}

TEST(Markdown, KeepsTextAsText) {
  report::Document document;
  document.add(report::Item{"1. <b>*a*</b> [x](y) | host_memory _u_"});
  document.add(report::Code{{"```", "# x"}});
  std::ostringstream out;
  report::write_markdown(out, document);
  EXPECT_EQ(out.str(),
            "\n"
            R"(- 1\. \<b>\*a\*\</b> \[x\](y) \| host_memory \_u\_)"
            "\n\n``````\n```\n# x\n``````\n");
}

TEST(HeatMap, KeepsTheWorstOfEachBlock) {
  const report::HeatMap map{
      "GB/s", false, {"a", "b", "c"}, {NAN, 5, 7, 2, NAN, report::HeatMap::failed, 9, 8, NAN}};
  const auto coarse = map.coarser(2);
  EXPECT_THAT(coarse.names, ElementsAre("a to b", "c"));
  EXPECT_THAT(coarse.values, ElementsAre(2, report::HeatMap::failed, 8, testing::IsNan()));
}

}  // namespace
}  // namespace gpupath

#include "report/formats/formats.hpp"
#include "report/sections/comparison.hpp"
#include "report/sections/sections.hpp"

namespace gpupath::report {

void add_histories(Document& out, const std::vector<compare::PartHistory>& histories) {
  constexpr std::size_t most_rows = 40;
  constexpr std::size_t most_figures = 8;
  constexpr std::size_t most_histories_drawn = 6;
  if (histories.empty()) return;
  const auto changed = static_cast<std::size_t>(
      std::ranges::count_if(histories, [](auto& each) { return !each.steps.empty(); }));
  const bool simulated =
      std::ranges::any_of(histories, [](auto& each) { return each.part.simulated; });
  out.add(Heading{fmt::format("Over time: {} of {} changed{}", changed,
                              counted(histories.size(), "figure"),
                              simulated ? fmt::format("  [{}]", simulated_label) : "")});
  const auto shown = std::span(histories).first(std::min(histories.size(), most_rows));
  TextTable table;
  for (const auto& history : shown) {
    const auto metric = history.part.subject->metric;
    for (const auto& step : history.steps)
      out.add(
          Item{fmt::format("{} went from {} to {} between {} and {}.", history.part.describe(),
                           rounded(step.before), rounded(metric, step.after),
                           history.points[step.point - 1].time, history.points[step.point].time),
               {},
               step.ratio < 1 ? Tone::bad : Tone::good});
    Words figures;
    for (const auto& point :
         std::span(history.points).last(std::min(history.points.size(), most_figures)))
      figures.push_back(rounded(point.figure));
    table.add_row({{"part", history.part.describe()},
                   {"unit", unit_of(metric)},
                   {"runs", std::to_string(history.points.size()), right},
                   {"the last figures", join(figures, " ")}});
  }
  out.add(std::move(table));
  if (histories.size() > shown.size())
    out.add(Paragraph{
        fmt::format("'compare --format json' has {} more.", histories.size() - shown.size())});
  for (const auto& history : shown.first(std::min(shown.size(), most_histories_drawn))) {
    Chart chart{history.part.describe(),
                {"run"},
                {unit_of(history.part.subject->metric)},
                {{history.part.series, {}}}};
    for (std::size_t i = 0; i < history.points.size(); ++i)
      chart.series.front().points.push_back(
          {.x = static_cast<double>(i + 1),
           .y = history.points[i].figure,
           .note = history.points[i].time,
           .changes =
               std::ranges::count(history.steps, i, &compare::PartHistory::Step::point) > 0});
    out.add(std::move(chart));
  }
}

}  // namespace gpupath::report

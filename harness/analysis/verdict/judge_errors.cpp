// Errors that no figure shows: those of one link, and wrong data in an attempt that was replaced.
#include <fmt/format.h>

#include <algorithm>

#include "analysis/verdict/commands.hpp"
#include "analysis/verdict/evidence.hpp"

namespace gpupath::analysis {

void judge_errors(Evidence& evidence) {
  // A healthy link has a stray one now and then.
  constexpr std::uint64_t many = 10;
  const auto& summary = evidence.summary;
  for (const auto& [link, errors] : summary.link_errors) {
    Words texts;
    bool serious = false;
    for (const auto& [counter, count] : errors.counts) {
      texts.push_back(fmt::format("{} {}", count, join(split(counter, '_'), " ")));
      serious = serious || count >= many || counter == name_of(Counter::link_downs);
    }
    if (!serious) continue;
    evidence.add(
        {.state = errors.forbidden ? State::faulty : State::inconclusive,
         .place = Place::host,
         .rule = "link-errors",
         .hosts = {link.first},
         .device = link.second,
         .evidence = fmt::format("Its link counted {} in one case; a healthy link counts none.",
                                 join(texts, " and ")),
         .fix = errors.counts.contains(pcie_replays)
                    ? "Reseat the card, and replace its riser."
                    : "Reseat or replace the cable and its transceivers.",
         .command = errors.forbidden ? "" : command_to_confirm(summary.info)});
  }
  for (const auto& subject : summary.once_corrupt) {
    evidence.add({.rule = "wrong-data",
                  .hosts = hosts_of(subject),
                  .evidence = describe(subject) +
                              " delivered wrong data, and passed when it was tried again.",
                  .fix = "The fault may come and go. Read the kernel logs, and test for longer.",
                  .command = command_to_confirm(summary.info)});
  }
}

}  // namespace gpupath::analysis

#include "schedule/retests.hpp"

#include <algorithm>

namespace gpupath::schedule {

std::vector<Link> choose_retests(std::vector<MeasuredPair> measured, std::size_t ends) {
  // Under four hosts, each pair ran alone.
  if (ends < 4 || measured.empty()) return {};
  const auto better = measured.begin() + (std::ssize(measured) - 1) / 4;
  std::ranges::nth_element(measured, better, {}, &MeasuredPair::cost);
  const double limit = better->cost / slow_pair_threshold;
  std::erase_if(measured, [&](const MeasuredPair& each) { return each.cost <= limit; });
  std::ranges::sort(measured, {}, [](const MeasuredPair& each) {
    return std::tuple(-each.cost, each.ends.from, each.ends.to);
  });

  // A few partners show whether a host is slow alone. All of them would make the time quadratic.
  constexpr std::size_t partners = 4;
  struct End {
    std::size_t slow = 0;
    std::size_t retests = 0;
  };
  std::vector<End> senders(ends);
  std::vector<End> receivers(ends);
  for (const auto& each : measured) {
    ++senders[each.ends.from].slow;
    ++receivers[each.ends.to].slow;
  }
  std::vector<Link> chosen;
  for (const auto& each : measured) {
    auto& sender = senders[each.ends.from];
    auto& receiver = receivers[each.ends.to];
    auto& suspect = sender.slow > receiver.slow ? sender : receiver;
    if (++suspect.retests <= partners && chosen.size() < partners * ends)
      chosen.push_back(each.ends);
  }
  return chosen;
}

}  // namespace gpupath::schedule

// Errors that no figure shows: those of one link, and wrong data in an attempt that was replaced.
#include <algorithm>

#include "analysis/policy.hpp"
#include "analysis/verdict/judging.hpp"

namespace gpupath::analysis {

void judge_errors(Judging& judging) {
  const auto is_serious = [](const auto& counted) {
    return counted.second >= policy::many_link_errors || counted.first == Counter::link_downs;
  };
  for (const auto& [link, errors] : judging.summary.link_errors) {
    if (errors.pcie_replays >= policy::many_link_errors ||
        std::ranges::any_of(errors.counts, is_serious))
      judging
          .add({Rule::link_errors,
                evidence::LinkErrorCounts{errors.counts, errors.pcie_replays},
                errors.forbidden ? State::faulty : State::inconclusive,
                Place::host,
                {link.first},
                link.second})
          .began = errors.began;
  }
  for (const auto& subject : judging.summary.once_corrupt)
    judging.add({Rule::wrong_data, evidence::OnceCorrupt{&subject}, State::inconclusive,
                 Place::unknown, hosts_of(subject)});
}

}  // namespace gpupath::analysis

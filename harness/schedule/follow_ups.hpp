// What a run measures once its plan is done: retests, and in a search what narrows a fault down.
#pragma once

#include "model/plan.hpp"
#include "schedule/retests.hpp"

namespace gpupath::schedule {

class FollowUps {
 public:
  /// `launches` are the plan's. `ambient` is as for plan::group_launches.
  FollowUps(const Plan& plan, std::vector<Launch> launches, Environment ambient = {})
      : plan_(plan), launches_(std::move(launches)), ambient_(std::move(ambient)) {}

  /// From all that is stored so far. They have only `steps`. None once nothing more would help.
  std::vector<Launch> next(const analysis::Summary& summary);

 private:
  using Blames = std::vector<analysis::Blame>;

  [[nodiscard]] std::vector<Launch> retests(const Blames& blames, unsigned round) const;
  [[nodiscard]] std::vector<Launch> halves(const Blames& blames, unsigned round) const;
  std::vector<Launch> narrowing(const Blames& blames);

  const Plan& plan_;
  std::vector<Launch> launches_;
  Environment ambient_;
  unsigned round_ = 1;
  bool has_narrowed_ = false;
};

}  // namespace gpupath::schedule

// The first messages that ranks have announced, so that one without an answer is soon known.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "model/case.hpp"

namespace gpupath::run {

/// By MPI rank.
class ContactWatch {
 public:
  explicit ContactWatch(Seconds patience) : patience_(patience) {}

  /// `marker` is frame::calling, frame::reached or frame::refused.
  void note(std::string_view marker, std::size_t rank, std::size_t peer);
  void forget_open_calls() { open_.clear(); }

  /// When the oldest call for which both ends are ready becomes overdue.
  [[nodiscard]] Clock::time_point deadline() const;
  /// Those that were refused, or are overdue or nearly so.
  [[nodiscard]] std::vector<Link> failed() const;
  [[nodiscard]] const std::set<std::size_t>& reached() const { return reached_; }

 private:
  struct Call {
    int calling = 0;
    int answered = 0;
    std::optional<Clock::time_point> due = {};
    bool refused = false;
  };

  Seconds patience_;
  std::map<std::pair<std::size_t, std::size_t>, Call> open_;
  std::set<std::size_t> reached_;
};

}  // namespace gpupath::run

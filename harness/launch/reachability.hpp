// Which hosts of one launch cannot reach each other, so that each such pair costs time only once.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/case.hpp"

namespace gpupath::launch {

/// The first messages that ranks have announced, by MPI rank.
class ContactWatch {
 public:
  explicit ContactWatch(Seconds patience) : patience_(patience) {}

  /// `marker` is frame::calling, frame::reached or frame::refused.
  void note(std::string_view marker, std::size_t rank, std::size_t peer);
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

class Reachability {
 public:
  void reached(const std::string& host) { proven_.insert(host); }
  /// `hosts` is how many the launch has. Returns whether this is news.
  bool failed(const std::string& first, const std::string& second, const std::string& why,
              std::size_t hosts);

  /// It reaches no other host, or fails with several that reach others.
  [[nodiscard]] bool is_cut_off(const std::string& host) const { return cut_off_.contains(host); }
  /// So many pairs failed, and none worked, that trying the rest would be a waste.
  [[nodiscard]] bool is_hopeless() const { return proven_.empty() && pairs_.size() >= 6; }
  /// Why the case cannot run; empty if it may.
  [[nodiscard]] std::string obstacle(const Case& subject) const;
  /// By positions in `hosts`.
  [[nodiscard]] std::vector<Link> among(const Words& hosts) const;

 private:
  std::map<std::pair<std::string, std::string>, std::string> pairs_;
  std::map<std::string, Words> partners_;
  std::set<std::string> proven_;
  std::set<std::string> cut_off_;
};

}  // namespace gpupath::launch

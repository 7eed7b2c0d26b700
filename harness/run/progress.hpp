// How far a run is: a bar with the time left on a terminal, and plain lines in a log.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <ostream>
#include <string>
#include <utility>

#include "base/units.hpp"

namespace gpupath::run {

class Progress {
 public:
  /// `terminal_width` is absent for a log.
  Progress(std::ostream& out, std::optional<std::size_t> terminal_width, std::size_t total)
      : out_(out), width_(terminal_width), total_(total) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear(); }

  /// `elapsed` is the time since the run began.
  void starting(const std::string& what, Seconds elapsed);
  void finished() { ++done_; }
  /// Leaves out what is done so far, which took no time.
  void count_from_here() { total_ -= std::min(total_, std::exchange(done_, 0)); }
  /// A line that stays, above the bar.
  void say(const std::string& line);
  void clear();

 private:
  std::ostream& out_;
  std::optional<std::size_t> width_;
  std::size_t total_;
  std::size_t done_ = 0;
  std::optional<Seconds> last_line_;
  bool bar_shown_ = false;
};

}  // namespace gpupath::run

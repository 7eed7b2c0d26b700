// Picks, from all that a launch printed, the line that best says why it failed.
#pragma once

#include <string>
#include <string_view>

namespace gpupath::launch {

class ErrorLines {
 public:
  void add(std::string_view line);

  /// `what`, followed by the best line if there is one.
  [[nodiscard]] std::string explain(const std::string& what) const;

 private:
  std::string best_;
  int best_weight_ = 0;
};

}  // namespace gpupath::launch

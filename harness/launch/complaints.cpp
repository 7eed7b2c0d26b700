#include "launch/complaints.hpp"

#include "core/messages.hpp"
#include "core/text.hpp"

namespace gpupath::launch {
namespace {

/// The first line of the greatest weight wins, since later ones tend to be its consequences.
int weight_of(std::string_view line) {
  const auto has = [&](std::string_view part) { return line.find(part) != std::string_view::npos; };
  if (line.starts_with(frame::error)) return 5;
  if (has("UCX  ERROR") || has("Caught signal") || line.starts_with("ssh:")) return 4;
  if (has("on signal") || has("noticed that process") || line.starts_with("srun: error")) return 3;
  if (has("UCX  INFO") || line.ends_with('|') || line.ends_with('+')) return 0;
  if (has("UCX  WARN") || has("UCX  DIAG")) return 1;
  return line.find_first_not_of("-* ") != std::string_view::npos ? 2 : 0;
}

}  // namespace

void Complaints::add(std::string_view line) {
  line = trim(line);
  // Open MPI 5 wraps this sentence just before the signal.
  if (best_.ends_with("exited on") && line.starts_with("signal")) best_ += " " + printable(line);
  // Both versions of Open MPI say this over several lines.
  if (contains(line, "unable to launch the specified application") ||
      contains(line, "unable to find the specified executable"))
    line =
        "gpupath: error: gpupath is missing there, or cannot be run, at the path that it has here";
  if (const int weight = weight_of(line); weight > best_weight_) {
    best_weight_ = weight;
    if (line.starts_with(frame::error)) line.remove_prefix(frame::error.size());
    best_ = printable(line.substr(0, 400));
  }
}

std::string Complaints::explain(const std::string& what) const {
  return best_.empty() ? what : what + ": " + best_;
}

}  // namespace gpupath::launch

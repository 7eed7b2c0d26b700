#include "run/contact_watch.hpp"

#include <algorithm>

#include "model/messages.hpp"

namespace gpupath::run {

void ContactWatch::note(std::string_view marker, std::size_t rank, std::size_t peer) {
  const auto entry = open_.try_emplace(std::minmax(rank, peer)).first;
  auto& call = entry->second;
  if (marker == frame::calling && ++call.calling == 2) call.due = after(patience_);
  if (marker == frame::refused) call.refused = true;
  if (marker != frame::reached || ++call.answered < 2) return;
  reached_.insert({rank, peer});
  open_.erase(entry);
}

Clock::time_point ContactWatch::deadline() const {
  auto first = Clock::time_point::max();
  for (const auto& entry : open_) first = std::min(first, entry.second.due.value_or(first));
  return first;
}

std::vector<Link> ContactWatch::failed() const {
  std::vector<Link> links;
  for (const auto& [ranks, call] : open_) {
    if (call.refused || (call.due && *call.due < after(patience_ / 10)))
      links.push_back({ranks.first, ranks.second});
  }
  return links;
}

}  // namespace gpupath::run

// How a benchmark of messages uses one link: the steps of one operation, each of which ends before
// the next begins. The engine runs this declaration, alone or on many links at once.
#pragma once

#include <algorithm>
#include <vector>

#include "model/case.hpp"

namespace gpupath {

struct MessageStep {
  enum class Payload {
    /// Non-blocking calls, and then a wait for all of them.
    window,
    /// One blocking call.
    message,
    /// One byte, which is not counted.
    acknowledgement,
  };
  /// `forward` is from the link's sender.
  enum class Direction { forward, back, both };

  Payload payload;
  Direction direction;
};

struct Exchange {
  std::vector<MessageStep> steps = {};
  /// As in "# OSU MPI Bandwidth Test".
  std::string osu_title = {};

  [[nodiscard]] bool has(MessageStep::Payload payload) const {
    return std::ranges::count(steps, payload, &MessageStep::payload) > 0;
  }

  [[nodiscard]] bool is_two_way() const {
    return std::ranges::any_of(steps, [](MessageStep step) {
      return step.payload != MessageStep::Payload::acknowledgement &&
             step.direction != MessageStep::Direction::forward;
    });
  }

  /// Links that keep their own pace learn from the acknowledgement when to stop.
  [[nodiscard]] bool can_run_on_many_links() const {
    return !steps.empty() && steps.back().payload == MessageStep::Payload::acknowledgement;
  }
};

struct Window {
  static constexpr unsigned usual = 64;
  static constexpr unsigned most = 65536;

  unsigned messages = usual;
  /// Whether the engine may use fewer on a link that fewer already fill.
  bool may_shrink = false;
  /// One for all messages, as in OSU, or one for each.
  unsigned buffers = 1;
};

/// From the parameters `window` and `buffers`.
inline Window window_of(const Case& subject) {
  const auto given = lookup(subject.parameters, "window");
  const auto messages = given ? parse_count(*given, 1, ~0U) : Window::usual;
  const bool separate = subject.parameters.contains("buffers");
  return {messages, !given && !separate, separate ? messages : 1};
}

}  // namespace gpupath

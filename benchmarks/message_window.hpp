// The window of messages in flight that bw and bibw share, with its axes.
#pragma once

#include <vector>

#include "engine/benchmark.hpp"

namespace gpupath::benchmarks {

class MessageWindow {
 public:
  explicit MessageWindow(const Case& subject) {
    const auto given = subject.parameters.find("window");
    const bool fixed = given != subject.parameters.end();
    separate_buffers_ = subject.parameters.contains("buffers");
    window_ = {.messages = fixed ? parse_count(given->second, 1, most_messages) : osu_messages,
               .may_shrink = !fixed && !separate_buffers_};
  }

  static std::vector<Axis> axes() {
    return {{.name = "window", .most = most_messages},
            {.name = "buffers", .choices = {"single", "multiple"}, .neutral = "single"},
            quiet_axis_of<Wait>("wait")};
  }

  [[nodiscard]] engine::Window window() const { return window_; }
  [[nodiscard]] unsigned buffer_count() const { return separate_buffers_ ? window_.messages : 1; }

  /// For one direction.
  [[nodiscard]] Demand demand(MemoryKind kind, Bytes size) const {
    return Demand::of(kind, size * buffer_count(),
                      size * (window_.may_shrink ? 1 : window_.messages));
  }

  /// A view for each message: of one buffer throughout, as in OSU, or of one buffer each.
  template <typename Allocate>
  [[nodiscard]] std::vector<View> views(Allocate allocate) const {
    std::vector<View> result;
    for (unsigned i = 0; i < window_.messages; ++i) {
      result.push_back(i < buffer_count() ? allocate() : View(result.front()));
    }
    return result;
  }

 private:
  static constexpr unsigned osu_messages = 64;
  static constexpr unsigned most_messages = 65536;

  engine::Window window_;
  bool separate_buffers_ = false;
};

}  // namespace gpupath::benchmarks

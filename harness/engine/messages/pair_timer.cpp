#include "engine/messages/pair_timer.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "engine/sampling/stopping_rule.hpp"
#include "mpi/clock.hpp"

namespace gpupath::engine {
namespace {

struct Order {
  /// `begin` marks the start of the samples, and `meet` is a barrier.
  enum class Kind { operate, begin, meet, stop };

  Kind kind = Kind::operate;
  unsigned operations = 0;
  unsigned messages = 1;
};

class Leader {
 public:
  Leader(const mpi::Communicator& group, const Body& body, const std::function<void()>& begin)
      : group_(group),
        body_(body),
        begin_(begin),
        messages_(body.window ? body.window->messages : 1) {}

  Timing measure(const Case& subject) {
    if (subject.sampling.fixed) {
      sample_fixed(*subject.sampling.fixed);
    } else {
      sample_adaptively(subject.sampling);
    }
    (void)group_.broadcast(Order{.kind = Order::Kind::stop, .messages = messages_});
    timing_.bytes_per_operation = subject.size * messages_ * body_.directions;
    if (body_.window) timing_.window = messages_;
    return std::move(timing_);
  }

 private:
  /// Returns the time for each operation. The timed ones follow the warm-up without a pause.
  Seconds run(unsigned operations, unsigned warmup = 0) {
    times_.resize(operations);
    (void)group_.broadcast(Order{Order::Kind::operate, warmup + operations, messages_});
    for (unsigned i = 0; i < warmup; ++i) body_.operate(messages_);
    // As in OSU, only the sender reads the clock, and twice for each operation. The receiver posts
    // its next receive in between, which shows in a latency of 0.1 us.
    for (auto& time : times_) {
      const auto start = mpi::now();
      body_.operate(messages_);
      time = mpi::now() - start;
    }
    return std::reduce(times_.begin(), times_.end()) / operations;
  }

  void begin() {
    (void)group_.broadcast(Order{.kind = Order::Kind::begin});
    begin_();
    group_.barrier();
  }

  /// Adds the last batch to the totals.
  void keep_batch() {
    for (const Seconds time : times_) {
      timing_.single_operations.add(time / body_.legs);
      timing_.total += time / body_.legs;
    }
    timing_.operations += static_cast<double>(times_.size());
  }

  void sample_fixed(FixedCounts counts) {
    begin();
    run(counts.operations, counts.warmup);
    keep_batch();
    for (const Seconds time : times_) timing_.samples.push_back(time / body_.legs);
    timing_.stopped_by = StopReason::count;
  }

  /// The time of one operation. A slow one is tried again, so that a stall does not pass for a slow
  /// link, unless it was `expected` to be slow.
  Seconds pace(Seconds slow, Seconds expected = {}) {
    const auto first = run(1);
    return first > slow && expected <= slow ? std::min(first, run(1)) : first;
  }

  /// Widens the window up to its full size, but stops at one that already takes so long that its
  /// acknowledgement costs nothing. Returns the time of an operation with that window.
  Seconds choose_window(Seconds max_time) {
    constexpr Seconds one_message_is_enough{0.05};
    constexpr unsigned fills_a_pipeline = 4;
    const unsigned most = std::exchange(messages_, 1);
    // The first operation connects, and registers memory.
    if (run(1) > one_message_is_enough) {
      if (const auto each = pace(one_message_is_enough); each > one_message_is_enough) return each;
    }
    // Ranks that share a core take milliseconds to meet, which must not make a window of seconds.
    const auto enough =
        std::clamp(250 * round_trip(), std::min(max_time / 8, Seconds{0.01}), Seconds{0.1});
    Seconds each{};
    for (messages_ = std::min(most, fills_a_pipeline); messages_ < most;
         messages_ = std::min(most, messages_ * 2)) {
      each = pace(enough, 2 * each);
      if (each > enough) return each;
    }
    return run(1);
  }

  Seconds round_trip() {
    auto least = Seconds::max();
    for (int i = 0; i < 3; ++i) {
      (void)group_.broadcast(Order{.kind = Order::Kind::meet});
      const auto start = Clock::now();
      group_.barrier();
      least = std::min<Seconds>(least, Clock::now() - start);
    }
    return least;
  }

  void sample_adaptively(const Sampling& sampling) {
    const bool shrinks = body_.window && body_.window->may_shrink;
    const auto batch_for = [&](Seconds each) {
      const double wanted = std::ceil(batch_time(sampling) / std::max(each, Seconds{1e-9}));
      return static_cast<unsigned>(std::min(wanted, 1e6));
    };
    // Warm-up, which also finds the pace. The very first operation does not count as any.
    auto each = shrinks ? choose_window(sampling.max_time) : run(1);
    for (Seconds warmed = shrinks ? each : Seconds{}; warmed < 2 * batch_time(sampling);) {
      const auto operations = batch_for(each);
      each = run(operations);
      warmed += each * operations;
    }
    begin();
    const auto start = Clock::now();
    std::optional<StopReason> stop;
    while (!stop) {
      each = run(batch_for(each));
      keep_batch();
      timing_.samples.push_back(each / body_.legs);
      if (sampling.whole_time) timing_.sample_ends.emplace_back(Clock::now() - start);
      stop = stop_reason(sampling, timing_.samples, Clock::now() - start);
    }
    timing_.stopped_by = *stop;
  }

  const mpi::Communicator& group_;
  const Body& body_;
  const std::function<void()>& begin_;
  unsigned messages_;
  std::vector<Seconds> times_;
  Timing timing_;
};

}  // namespace

Timing time_pair(const mpi::Communicator& group, const Body& body, const Case& subject,
                 const std::function<void()>& begin) {
  if (group.rank() == 0) return Leader(group, body, begin).measure(subject);
  Order order;
  while ((order = group.broadcast(order)).kind != Order::Kind::stop) {
    if (order.kind == Order::Kind::operate) {
      for (unsigned i = 0; i < order.operations; ++i) body.operate(order.messages);
      continue;
    }
    if (order.kind == Order::Kind::begin) begin();
    group.barrier();
  }
  Timing timing;
  timing.window = order.messages;
  return timing;
}

}  // namespace gpupath::engine

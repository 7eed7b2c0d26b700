#include "engine/local/flow_threads.hpp"

#include <algorithm>
#include <stdexcept>

#include "model/reason.hpp"
#include "topology/cpu_waits.hpp"

namespace gpupath::engine {

FlowThreads::FlowThreads(const Flows& flows, Seconds mark_gap,
                         const std::function<void(std::size_t)>& place) {
  for (std::size_t i = 0; i < flows.list.size(); ++i) {
    auto& runner = runners_.emplace_back(mark_gap, flows.legs);
    runner.thread =
        std::jthread([this, &flow = flows.list[i], &runner, place, i](const std::stop_token& stop) {
          try {
            blaming(flow, [&] {
              place(i);
              const auto before = topology::cpu_waits_so_far();
              run(flow, runner, stop);
              runner.waits = topology::cpu_waits_since(before);
            });
          } catch (const std::exception&) {
            runner.failure = std::current_exception();
            runner.failed = true;
          }
        });
  }
}

FlowThreads::~FlowThreads() {
  for (auto& runner : runners_) runner.thread.request_stop();
}

void FlowThreads::run(const Flow& flow, Runner& runner, const std::stop_token& stop) const {
  auto now = Clock::now();
  for (unsigned seen = 0; !stop.stop_requested();) {
    Progress progress;
    if (flow.advance) {
      progress = flow.advance();
      now += std::max(Clock::duration{1}, std::chrono::round<Clock::duration>(progress.time));
    } else {
      flow.operate();
      now = Clock::now();
    }
    if (seen % 2 == 1) runner.log.add(now, progress.operations);
    if (const auto order = order_.load(); order != seen) {
      // The flows of a window are aligned by the host's clock.
      if (order % 2 == 1) runner.log.begin(now = Clock::now());
      runner.order_seen = seen = order;
    }
  }
  if (flow.advance) flow.operate();
}

void FlowThreads::record(bool on) {
  using namespace std::chrono_literals;
  const unsigned order = (order_ / 2 + 1) * 2 + (on ? 1 : 0);
  order_ = order;
  const auto start = Clock::now();
  for (const auto& runner : runners_) {
    while (runner.order_seen != order && !runner.failed) {
      std::this_thread::sleep_for(
          std::clamp<Clock::duration>((Clock::now() - start) / 4, 100us, 5ms));
    }
  }
}

void FlowThreads::stop() {
  for (auto& runner : runners_) runner.thread.request_stop();
  for (auto& runner : runners_) runner.thread.join();
  check();
}

void FlowThreads::check() const {
  for (const auto& runner : runners_) {
    if (runner.failed) std::rethrow_exception(runner.failure);
  }
}

void blaming(const Flow& flow, const std::function<void()>& action) {
  try {
    action();
  } catch (const Unsupported&) {
    throw;
  } catch (const std::runtime_error& error) {
    throw CaseError(flow.name + ": " + error.what(), cause_of(error));
  }
}

}  // namespace gpupath::engine

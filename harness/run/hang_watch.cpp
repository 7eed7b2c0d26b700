#include "run/hang_watch.hpp"

#include <fmt/format.h>

namespace gpupath::run {

HangWatch::HangWatch(Recorder& recorder, std::function<void(const std::string&)> on_hang)
    : recorder_(recorder), on_hang_(std::move(on_hang)), thread_([this] { watch(); }) {}

HangWatch::~HangWatch() {
  {
    const std::lock_guard lock(mutex_);
    ended_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void HangWatch::starting(const Batch& batch) {
  const std::lock_guard lock(mutex_);
  recorder_.starting(batch);
  running_ = batch;
  allowed_ = std::ranges::max(batch, {}, &Case::time_limit).time_limit;
  deadline_ = after(allowed_);
  changed_.notify_one();
}

void HangWatch::finished(Measurement measurement) {
  const std::lock_guard lock(mutex_);
  // The results of a batch come together.
  running_.clear();
  recorder_.finished(std::move(measurement));
}

void HangWatch::watch() {
  std::unique_lock lock(mutex_);
  while (!ended_ && (running_.empty() || Clock::now() < deadline_)) {
    if (running_.empty()) {
      changed_.wait(lock);
    } else {
      changed_.wait_until(lock, deadline_);
    }
  }
  if (ended_) return;
  auto message = fmt::format("{} hung: no answer in {}", describe(running_.front()),
                             format_duration(allowed_));
  // Of cases that ran at once, it is not known which one hung.
  const Reason why{"hung: no answer in " + format_duration(allowed_),
                   running_.size() == 1 ? Cause::hung : Cause::curve_left_out};
  try {
    for (const auto& subject : running_)
      recorder_.finished({.subject = subject, .status = Status::failed, .reason = why});
  } catch (const std::exception& error) {
    message += fmt::format("; {}", error.what());
  }
  on_hang_(message);
}

}  // namespace gpupath::run

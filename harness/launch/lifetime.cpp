#include "launch/lifetime.hpp"

#include <unistd.h>

#include <csignal>
#include <fstream>
#include <thread>

#include "core/errors.hpp"
#include "core/files.hpp"

namespace gpupath::launch {
namespace {

/// Empty if there is no such process, or all of its threads have ended.
std::string identity_of(const std::string& pid) {
  std::string line;
  std::getline(std::ifstream("/proc/" + pid + "/stat"), line);
  // After the name, which may hold anything.
  const auto fields = split(line.substr(line.rfind(')') + 1), ' ');
  constexpr std::size_t state = 1;
  constexpr std::size_t threads = 18;
  constexpr std::size_t start_time = 20;
  if (fields.size() <= start_time || (fields[state] == "Z" && fields[threads] == "1")) return {};
  return pid + ":" + fields[start_time];
}

std::string pid_in(const std::string& identity) {
  return identity.substr(0, identity.find(':'));
}

}  // namespace

std::string own_identity() {
  return identity_of(std::to_string(::getpid()));
}

Words end_processes(const Words& identities) {
  auto alive = identities;
  const auto forget_ended = [&] {
    std::erase_if(alive, [](const std::string& each) {
      return each.empty() || identity_of(pid_in(each)) != each;
    });
  };
  forget_ended();
  for (const auto& each : alive)
    ::kill(static_cast<pid_t>(parse_count(pid_in(each), 2, 1U << 22U)), SIGKILL);
  // Giving back many GiB of pinned memory takes a while.
  for (const auto deadline = after(Seconds{10}); !alive.empty() && Clock::now() < deadline;
       forget_ended()) {
    std::this_thread::sleep_for(std::chrono::milliseconds{10});
  }
  return alive;
}

DeadMansSwitch::DeadMansSwitch() {
  sigevent event{};
  event.sigev_notify = SIGEV_SIGNAL;
  event.sigev_signo = SIGKILL;
  if (::timer_create(CLOCK_MONOTONIC, &event, &timer_) != 0)
    throw EnvironmentError("timer_create: " + errno_text());
}

void DeadMansSwitch::arm(Seconds time) const {
  itimerspec setting{};
  setting.it_value.tv_sec = static_cast<time_t>(time.count()) + 1;
  ::timer_settime(timer_, 0, &setting, nullptr);
}

}  // namespace gpupath::launch

#include "launch/guard.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "base/errors.hpp"
#include "launch/lifetime.hpp"

namespace gpupath::launch {
namespace {

/// Anything else that it held would stay open for as long as it lives: pipes, and the results'
/// lock.
void keep_only_as_input(int descriptor) {
  ::dup2(descriptor, STDIN_FILENO);
  std::vector<int> numbers;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", error))
    numbers.push_back(std::stoi(entry.path().filename()));
  for (const int number : numbers) {
    if (number != STDIN_FILENO) ::close(number);
  }
}

[[noreturn]] void wait_and_stop(int lifeline, pid_t child, Clock::time_point born) {
  // So that neither Ctrl-C nor `pkill gpupath` takes it along.
  ::setpgid(0, 0);
  ::prctl(PR_SET_NAME, "launch-guard");
  const auto identity = identity_of(child);
  keep_only_as_input(lifeline);
  for (char none = 0; ::read(STDIN_FILENO, &none, 1) != 0;) {
  }
  const auto runs = [&] { return !identity.empty() && identity_of(child) == identity; };
  for (const auto [signal, patience] : stop_steps(born)) {
    if (runs()) send_stop_signal(child, signal);
    for (const auto deadline = after(patience); runs() && Clock::now() < deadline;)
      std::this_thread::sleep_for(std::chrono::milliseconds{20});
  }
  std::_Exit(0);
}

}  // namespace

void send_stop_signal(pid_t child, int signal) {
  ::kill(signal == SIGKILL ? -child : child, signal);
  ::kill(child, SIGCONT);
}

Guard::Guard(pid_t child, Clock::time_point born) {
  Pipe pipe;
  pid_ = ::fork();
  if (pid_ < 0) throw EnvironmentError("fork: " + errno_text());
  if (pid_ == 0) wait_and_stop(pipe.read.number(), child, born);
  lifeline_ = std::move(pipe.write);
}

Guard::~Guard() {
  ::kill(pid_, SIGKILL);
  ::waitpid(pid_, nullptr, 0);
}

}  // namespace gpupath::launch

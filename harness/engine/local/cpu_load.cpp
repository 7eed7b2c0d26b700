// The rank's side of `gpupath _load`.
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "base/files.hpp"
#include "engine/local/running_load.hpp"
#include "model/json/serialization.hpp"

namespace gpupath::engine {
namespace {

class LoadProcess final : public RunningLoad {
 public:
  LoadProcess(const Load& load, const std::filesystem::path& program) {
    std::array<int, 2> ends{};
    if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
      throw EnvironmentError("socketpair: " + errno_text());
    }
    socket_ = FileDescriptor(ends[0]);
    const FileDescriptor theirs(ends[1]);
    Words words{program, load_subcommand, encode(load)};
    const std::array<char*, 4> arguments{words[0].data(), words[1].data(), words[2].data(),
                                         nullptr};
    // Not fork, which would write-protect the pages that are about to be measured.
    posix_spawn_file_actions_t actions{};
    ::posix_spawn_file_actions_init(&actions);
    ::posix_spawn_file_actions_adddup2(&actions, theirs.number(), STDIN_FILENO);
    errno = ::posix_spawn(&pid_, arguments[0], &actions, nullptr, arguments.data(), environ);
    const auto failure = errno != 0 ? errno_text() : "";
    ::posix_spawn_file_actions_destroy(&actions);
    if (!failure.empty()) throw EnvironmentError("cannot start the load: " + failure);
  }

  ~LoadProcess() override {
    socket_.close();
    while (::waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) {
    }
  }

  double done() override {
    std::uint64_t count = 0;
    ::send(socket_.number(), "?", 1, MSG_NOSIGNAL);
    auto received = ::recv(socket_.number(), &count, sizeof count, 0);
    while (received < 0 && errno == EINTR)
      received = ::recv(socket_.number(), &count, sizeof count, 0);
    if (received != sizeof count) {
      throw EnvironmentError(
          "the background load ended early; is there a limit on processes or memory?");
    }
    return static_cast<double>(count);
  }

 private:
  FileDescriptor socket_;
  pid_t pid_ = 0;
};

}  // namespace

std::unique_ptr<RunningLoad> start_cpu_load(const Load& load,
                                            const std::filesystem::path& program) {
  auto running = std::make_unique<LoadProcess>(load, program);
  running->done();  // The first answer comes when all workers are ready.
  return running;
}

}  // namespace gpupath::engine

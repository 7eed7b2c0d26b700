#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "benchmarks/loads/loads.hpp"
#include "cli/commands/commands.hpp"
#include "model/json/serialization.hpp"
#include "topology/binding.hpp"

namespace gpupath::cli {
namespace {

struct alignas(128) Slot {
  std::atomic<std::uint64_t> done = 0;
  std::atomic<bool> ready = false;
};

/// A process for each worker of a load.
class WorkerProcesses {
 public:
  WorkerProcesses() = default;
  WorkerProcesses(const WorkerProcesses&) = delete;
  WorkerProcesses& operator=(const WorkerProcesses&) = delete;
  ~WorkerProcesses() {
    for (const auto worker : workers_) ::kill(worker, SIGKILL);
    for (const auto worker : workers_) ::waitpid(worker, nullptr, 0);
  }

  void start(const Load& load) {
    void* shared = ::mmap(nullptr, load.workers * sizeof(Slot), PROT_READ | PROT_WRITE,
                          MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) throw EnvironmentError("mmap: " + errno_text());
    slots_ = {static_cast<Slot*>(shared), load.workers};
    std::ranges::uninitialized_default_construct(slots_);
    for (auto& slot : slots_) add_worker(load, slot);
    while (!std::ranges::all_of(slots_, [](const Slot& slot) { return slot.ready.load(); })) {
      require_all();
      std::this_thread::sleep_for(std::chrono::milliseconds{2});
    }
  }

  [[nodiscard]] std::uint64_t done() const {
    require_all();
    std::uint64_t total = 0;
    for (const auto& slot : slots_) total += slot.done;
    return total;
  }

 private:
  void add_worker(const Load& load, Slot& slot) {
    const pid_t parent = ::getpid();
    const pid_t child = ::fork();
    if (child < 0) throw EnvironmentError("cannot start a worker of the load: " + errno_text());
    if (child > 0) return workers_.push_back(child);
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    ::close(STDIN_FILENO);
    try {
      if (::getppid() == parent)
        benchmarks::run_load_worker(
            load, [&] { slot.ready = true; }, slot.done);
    } catch (const std::exception&) {
      // The parent sees the worker end.
    }
    std::_Exit(1);
  }

  /// Leaves an ended worker unreaped, so that its id is not reused before the destructor runs.
  static void require_all() {
    siginfo_t ended{};
    ::waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT);
    if (ended.si_pid != 0)
      throw EnvironmentError("a worker of the load was killed, or found no memory");
  }

  std::span<Slot> slots_;
  std::vector<pid_t> workers_;
};

}  // namespace

ExitStatus execute(const LoadOptions& options) {
  const auto load = decode<Load>(options.load);
  if (!load.cpus.empty()) {
    const topology::Binding binding;
    binding.bind(load.cpus, std::nullopt);
    binding.reset_memory_policy();
  }
  WorkerProcesses workers;
  workers.start(load);
  for (char question = 0; ::recv(STDIN_FILENO, &question, 1, 0) > 0;) {
    const auto done = workers.done();
    ::send(STDIN_FILENO, &done, sizeof done, MSG_NOSIGNAL);
  }
  return ExitStatus::fine;
}

}  // namespace gpupath::cli

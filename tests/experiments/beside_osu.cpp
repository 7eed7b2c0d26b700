// Takes the place of gpupath-rank, and runs a drop-in in turns with OSU's own `main` inside the
// same processes, so that both meet the same cores, queues and pages. `compare-osu` starts it:
// OSU_LIBRARY names OSU's program, linked as a shared library, and TURNS is "ROUNDS SIZE...".
#include <dlfcn.h>
#include <fmt/format.h>
#include <getopt.h>
#include <malloc.h>
#include <mpi.h>

#include <algorithm>
#include <iostream>
#include <random>

#include "benchmarks/registry.hpp"
#include "cli/installation.hpp"
#include "cli/rank/commands.hpp"
#include "launch/host_probe.hpp"
#include "model/json/serialization.hpp"

namespace {
bool is_in_osu = false;
}  // namespace

int MPI_Init(int* count, char*** words) {
  return is_in_osu ? MPI_SUCCESS : PMPI_Init(count, words);
}

int MPI_Finalize() {
  return is_in_osu ? MPI_SUCCESS : PMPI_Finalize();
}

// OSU's own sweep allocates for its largest size, and so maps new pages, as the drop-ins do. One
// size at a time would come from the heap, whose pages copy a few percent faster. Their distance
// varies, since buffers 64 MiB apart made OSU's alltoall up to 11% slower on one CPU.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved.
int posix_memalign(void** address, std::size_t alignment, std::size_t size) noexcept {
  static std::size_t count = 0;
  const auto always_mapped = (std::size_t{33} << 20U) + (is_in_osu ? ++count : 0) * 37 % 512 * 4096;
  *address = ::memalign(alignment, is_in_osu ? std::max(size, always_mapped) : size);
  return *address != nullptr ? 0 : ENOMEM;
}

namespace gpupath {
namespace {

/// It prints its own row. It is loaded anew each time, for the sake of its globals.
void run_osu(Bytes size, FixedCounts counts, bool has_size) {
  const auto path = process_environment().at("OSU_LIBRARY");
  void* const library = ::dlopen(path.c_str(), RTLD_NOW);
  if (library == nullptr) throw EnvironmentError(::dlerror());
  Words words{"osu", "-i", std::to_string(counts.operations), "-x", std::to_string(counts.warmup)};
  if (has_size) append(words, {"-m", fmt::format("{0}:{0}", size.count)});
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  optind = 0;
  is_in_osu = true;
  reinterpret_cast<int (*)(int, char**)>(::dlsym(library, "main"))(static_cast<int>(words.size()),
                                                                   arguments.data());
  is_in_osu = false;
  ::dlclose(library);
}

/// On every rank: the time of one operation.
Seconds run_ours(engine::Worker& worker, std::optional<Case> subject, FixedCounts counts) {
  Seconds each{};
  worker.serve(
      [&]() -> std::vector<Job> {
        if (!subject) return {};
        Job job{*std::exchange(subject, std::nullopt), {0, 1}};
        job.subject.sampling.fixed = counts;
        return {job};
      },
      [&](const Measurement& measurement) {
        const auto& timing = measurement.timing.value();
        each = timing.total / timing.operations;
        // In OSU's units, with more digits than the drop-in prints.
        const auto metric = measurement.subject.metric;
        std::cout << "ours "
                  << figure_from(metric, timing.bytes_per_operation, each) *
                         info_of(metric).osu_scale
                  << std::endl;
      });
  return worker.world().broadcast(each);
}

void run_turns(Words command) {
  const auto handover = decode<Handover>(process_environment().at(Handover::variable));
  command.front() = cli::gpupath_program();
  auto options = std::get<cli::DropInOptions>(cli::parse_command_line(command));
  engine::Worker worker(benchmarks::all(), handover, command.front(), {}, {});
  const auto cluster = cli::gather_cluster(worker.world(), handover);
  const bool leads = worker.world().rank() == 0;
  const auto turns = split(process_environment().at("TURNS"), ' ');
  std::mt19937 order(worker.world().broadcast(std::random_device{}()));
  for (const auto& word : std::span(turns).subspan(1)) {
    const auto size = options.smallest = options.largest = Bytes{std::stoul(word)};
    const auto subject =
        leads ? std::optional(cli::plan_drop_in(options, cluster).at(0)) : std::nullopt;
    const auto pace = run_ours(worker, subject, {1, 2});
    // About 2 ms, after as long a warm-up, since the two set up their buffers differently.
    const unsigned least = options.benchmark == "bw" ? 2 : 10;
    const auto operations =
        static_cast<unsigned>(std::clamp(Seconds{2e-3} / pace, 1.0 * least, 1e4));
    const FixedCounts counts{operations, operations};
    for (auto round = std::stoul(turns.front()); round > 0; --round) {
      if (leads) std::cout << "round " << size.count << std::endl;
      const bool osu_first = order() % 2 == 0;
      if (osu_first) run_osu(size, counts, options.benchmark != "barrier");
      run_ours(worker, subject, counts);
      if (!osu_first) run_osu(size, counts, options.benchmark != "barrier");
      if (leads) std::cout << "end" << std::endl;
    }
  }
}

}  // namespace
}  // namespace gpupath

int main(int count, char** words) {
  using namespace gpupath;
  try {
    if (count == 2 && std::string_view(words[1]) == launch::libraries_subcommand) {
      launch::print_answer(encode(mpi::library_versions()));
    } else {
      run_turns({words, words + count});
    }
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}

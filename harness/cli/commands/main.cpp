// gpupath: the program that users type. It links no MPI.
#include <fmt/format.h>

#include <csignal>
#include <iostream>
#include <thread>

#include "cli/commands/become_rank.hpp"
#include "cli/commands/commands.hpp"
#include "cli/inputs.hpp"
#include "cli/installation.hpp"
#include "fabric/open_mpi.hpp"
#include "model/messages.hpp"

namespace gpupath::cli {
namespace {

struct Dispatch {
  const Options& options;
  const Words& typed;
  const Words& command;
  const Environment& environment;
  std::optional<launch::RankIdentity> identity;

  ExitStatus operator()(const auto& chosen) const { return execute(chosen); }

  ExitStatus operator()(const PrintOptions& print) const {
    if (!identity || identity->rank == 0) std::cout << print.text;
    return ExitStatus::fine;
  }
  ExitStatus operator()(const VersionOptions& version) const {
    return !identity || identity->rank == 0 ? execute(version) : ExitStatus::fine;
  }
  ExitStatus operator()(const RunOptions& run) const {
    if (identity && launch::is_in_place(environment)) become_rank(options, command, *identity);
    return execute(run);
  }
  ExitStatus operator()(const AbOptions& ab) const {
    if (identity && launch::is_in_place(environment))
      throw InputError("ab starts its own ranks; run it without mpirun or srun");
    return execute(ab);
  }
  ExitStatus operator()(const DropInOptions& drop_in) const {
    const bool is_pair = drop_in.kind == DropInOptions::Kind::pair;
    if (identity && (is_pair ? identity->size == 2 : identity->size >= 2))
      become_rank(options, command, *identity);
    throw InputError(
        fmt::format("this needs {} two ranks; run: {} -n 2 {}", is_pair ? "exactly" : "at least",
                    shell_command(Words{mpirun_program()}), printable(shell_command(typed))));
  }
  ExitStatus operator()(const NcclTestsOptions& /*nccl_tests*/) const {
    if (identity) become_rank(options, command, *identity);
    const auto local = local_settings();
    // MPI sets NCCL up, also in one process.
    auto words = fabric::mpirun_arguments({local.mpirun, local.open_mpi_major, local.as_root}, 1);
    append(words, fabric::raw_output(local.open_mpi_major));
    words.push_back(local.program);
    words.insert(words.end(), command.begin() + 1, command.end());
    launch::exec({words, environment});
  }
  ExitStatus operator()(const StartOptions& /*start*/) const {
    if (identity) become_rank(options, command, *identity);
    throw EnvironmentError("the launcher set no rank variables; use Open MPI's mpirun, or srun");
  }
};

int run_program(const Words& typed) {
  const auto command = with_linked_command(typed);
  std::optional<launch::RankIdentity> identity;
  try {
    adopt_bundle();
    const auto environment = process_environment();
    identity = launch::rank_identity(environment);
    const auto options = parse_command_line(command);
    const auto status =
        std::visit(Dispatch{options, typed, command, environment, identity}, options);
    if (!std::cout.flush())
      throw EnvironmentError("cannot write to standard output: " + errno_text());
    return static_cast<int>(status);
  } catch (const launch::Interrupted& interrupt) {
    // Ends by the signal itself, which tells a calling shell to stop too.
    (void)std::signal(interrupt.signal, SIG_DFL);
    (void)std::raise(interrupt.signal);
    return static_cast<int>(ExitStatus::bad_environment);
  } catch (const std::exception& error) {
    // Every rank has the same command line, and the first to exit makes mpirun kill the rest. So
    // the others wait for rank 0 to print it.
    if (identity && identity->rank != 0) std::this_thread::sleep_for(std::chrono::seconds{2});
    std::cerr << std::string(frame::error) + error.what() + "\n";
    return static_cast<int>(exit_status_of(error));
  }
}

}  // namespace
}  // namespace gpupath::cli

int main(int count, char** words) {
  return gpupath::cli::run_program({words, words + count});
}

// The kinds of failure, and the exit status that each one leads to.
#pragma once

#include <stdexcept>

namespace gpupath {

enum class ExitStatus { fine = 0, failed_case = 1, bad_input = 2, bad_environment = 3 };

/// A flag, config or file from the user is wrong.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The machine, a library or the launcher failed.
struct EnvironmentError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline ExitStatus exit_status_of(const std::exception& error) {
  return dynamic_cast<const InputError*>(&error) != nullptr ? ExitStatus::bad_input
                                                            : ExitStatus::bad_environment;
}

}  // namespace gpupath

#include "run/turns.hpp"

#include <algorithm>
#include <deque>
#include <iostream>

#include "base/errors.hpp"
#include "launch/error_lines.hpp"

namespace gpupath::run {
namespace {

constexpr std::string_view turn_request = "gpupath: waiting for its turn";

class TurnTaker {
 public:
  explicit TurnTaker(const TurnSide& side) : side_(side) {}

  /// Lets it work until it asks again. Returns false once it has ended.
  bool step() {
    using Kind = launch::Process::Event::Kind;
    if (process_) {
      process_->send("\n");
    } else {
      process_.emplace(side_.command, "", true);
    }
    for (;;) {
      // It has a watchdog of its own.
      const auto event = process_->next(Clock::time_point::max());
      if (event.kind == Kind::output && event.text == turn_request) return true;
      if (event.kind == Kind::error) errors_.add(event.text);
      if (event.kind == Kind::ended) break;
    }
    const auto status = process_->exit_status();
    if (status == ExitStatus::bad_input) throw InputError(errors_.explain("side " + side_.name));
    if (status != ExitStatus::fine && status != ExitStatus::failed_case)
      throw EnvironmentError(errors_.explain("side " + side_.name + " failed"));
    return false;
  }

 private:
  const TurnSide& side_;
  std::optional<launch::Process> process_;
  launch::ErrorLines errors_;
};

}  // namespace

void await_turn() {
  std::cout << turn_request << '\n' << std::flush;
  std::string answer;
  std::getline(std::cin, answer);
}

void run_in_turns(std::span<const TurnSide> sides, std::mt19937& random) {
  std::deque<TurnTaker> takers;
  std::vector<TurnTaker*> working;
  working.reserve(sides.size());
  for (const auto& side : sides) working.push_back(&takers.emplace_back(side));
  while (!working.empty()) {
    std::shuffle(working.begin(), working.end(), random);
    std::erase_if(working, [](TurnTaker* taker) { return !taker->step(); });
  }
}

}  // namespace gpupath::run

// Lets two runs take turns, case by case, so that the machine's drift falls on both alike.
#pragma once

#include <random>
#include <span>

#include "launch/process.hpp"

namespace gpupath::run {

/// In a side: returns when it may start, measure or end its ranks.
void await_turn();

struct TurnSide {
  std::string name;
  launch::Command command;
};

/// Runs them to their ends, with only one at work at any time, in a new order for each step. A
/// command that never awaits its turn is one step. Throws what ended one, unless that was a failed
/// case.
void run_in_turns(std::span<const TurnSide> sides, std::mt19937& random);

}  // namespace gpupath::run

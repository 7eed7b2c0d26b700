// What a run would do.
#pragma once

#include <ostream>
#include <vector>

#include "model/plan.hpp"

namespace gpupath::report {

/// `commands` holds a command line for each launch, or nothing.
void print_plan(std::ostream& out, const Plan& plan, const std::vector<Launch>& launches,
                const Words& commands, Seconds time);

struct PlanTotals {
  void add(const Plan& plan, const std::vector<Launch>& its_launches, Seconds its_time,
           unsigned times = 1);

  std::size_t cases = 0;
  std::size_t launches = 0;
  unsigned repeats = 1;
  Seconds time{};
  Bytes host_footprint;
  Bytes gpu_footprint;
};

// The parts of that.
void print_hosts(std::ostream& out, const Cluster& cluster);
void print_launches(std::ostream& out, const Plan& plan, const std::vector<Launch>& launches,
                    const Words& commands);
void print_totals(std::ostream& out, const PlanTotals& totals);

}  // namespace gpupath::report

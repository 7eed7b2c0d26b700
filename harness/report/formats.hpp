// The ways to print a run.
#pragma once

#include <ostream>
#include <string_view>

#include "analysis/summary.hpp"

namespace gpupath::report {

using Printer = void (*)(std::ostream&, const analysis::Summary&);

// Each is defined in the file of its name.
void print_table(std::ostream& out, const analysis::Summary& summary);
void print_csv(std::ostream& out, const analysis::Summary& summary);
void print_json(std::ostream& out, const analysis::Summary& summary);
void print_osu(std::ostream& out, const analysis::Summary& summary);

struct Format {
  std::string_view name;
  Printer print;
};

constexpr auto formats = std::to_array<Format>(
    {{"table", print_table}, {"csv", print_csv}, {"json", print_json}, {"osu", print_osu}});

constexpr std::string_view simulated_label = "SIMULATED GPU: not a hardware result";

}  // namespace gpupath::report

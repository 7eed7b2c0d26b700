// Whether a run met its expectations: for people, for a CI server, and for the scheduler.
#pragma once

#include "analysis/verdict/acceptance.hpp"
#include "report/document/document.hpp"

namespace gpupath::report {

/// With up to `most` unmet checks, and hosts to drain. Nothing if nothing was expected.
void add_acceptance(Document& out, const analysis::Acceptance& acceptance, std::size_t most);

void print_junit(std::ostream& out, const std::string& name,
                 const analysis::Acceptance& acceptance);

/// A line for each host: its name, a tab, and why.
void print_drain_list(std::ostream& out, const analysis::Acceptance& acceptance);

/// Empty if a host is to blame for every unmet check between hosts.
std::string describe_unexplained(const analysis::Acceptance& acceptance);

}  // namespace gpupath::report

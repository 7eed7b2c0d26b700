// The parts of the table format. Each prints nothing for a run that has no such cases, and is
// defined in the file of its name.
#pragma once

#include <functional>
#include <map>
#include <ostream>

#include "analysis/summary.hpp"
#include "report/text_table.hpp"

namespace gpupath::report {

/// A row for each measured case that no matrix holds.
void print_case_rows(std::ostream& out, const analysis::Summary& summary);
/// GPU to GPU, GPU to NIC, and NUMA node to NUMA node.
void print_matrices(std::ostream& out, const analysis::Summary& summary);
void print_all_pairs(std::ostream& out, const analysis::Summary& summary);
/// Transports side by side.
void print_contests(std::ostream& out, const analysis::Summary& summary);
/// Both are in network.cpp.
void print_over_time(std::ostream& out, const analysis::Summary& summary);
void print_counters(std::ostream& out, const analysis::Summary& summary);
/// Each GPU alone and in company, and the groups that share a bottleneck.
void print_contention(std::ostream& out, const analysis::Summary& summary);
void print_gpu_states(std::ostream& out, const analysis::Summary& summary);

/// In findings.cpp.
void print_top_findings(std::ostream& out, const analysis::Summary& summary);

bool is_in_matrix(const Case& subject);

using Results = std::vector<const analysis::CaseResult*>;

/// By `key`, in the order of first appearance. A case without a key is left out.
std::vector<Results> group_by(const analysis::Summary& summary,
                              const std::function<std::string(const analysis::CaseResult&)>& key);

/// After an empty line, and labelled if any of `results` is simulated.
void print_title(std::ostream& out, const std::string& title, const Results& results);

/// "direction h2d, engine ce".
std::string describe_settings(const Parameters& settings);

std::string rounded(double figure);
/// Separated by blanks.
std::string rounded(const std::vector<double>& figures);
std::string unit_of(Metric metric);
/// "91% normal". The case must have a verdict.
std::string describe_verdict(const analysis::CaseResult& result);
/// What sets a ceiling, what the hardware could do, and what is not known.
std::string describe_ceiling(const analysis::Ceiling& ceiling);
/// A line for each distinct ceiling among the judged cases, up to a few.
void print_ceiling_notes(std::ostream& out, const Results& results);

/// Median, p99 and worst time, and the stalls.
std::vector<TextTable::Cell> spread_cells(const analysis::Spread& spread);

}  // namespace gpupath::report

// Holds a stored run to other expectations than its own.
#pragma once

#include <string>

#include "analysis/figures/summary.hpp"
#include "config/expectation_file.hpp"

namespace gpupath::cli {

/// Throws InputError.
config::ExpectationFile read_expectations(const std::string& text, const std::string& file);

/// How many GPUs the case's first host can use.
std::size_t usable_gpus(const Cluster& cluster, const Case& subject);

/// With a value for every key of its benchmark, so that no entry for another value takes it in.
Parameters settings_to_select(const Case& subject);

/// As if the run's config had had these expectations, and none of its own.
analysis::Summary summarize_against(const Run& run, const config::ExpectationFile& expected);

}  // namespace gpupath::cli

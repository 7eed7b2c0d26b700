#include "cli/recorder.hpp"

#include <fmt/format.h>

#include <iostream>

#include "analysis/acceptance.hpp"
#include "cli/installation.hpp"
#include "cli/terminal.hpp"
#include "transport/verdict.hpp"

namespace gpupath::cli {
namespace {

RunInfo describe_run(const RunOptions& options, const LoadedConfig& loaded, const Plan& plan,
                     RunInfo info) {
  info.name = loaded.config.name;
  info.label = options.label;
  info.started = utc_now();
  info.command = options.command;
  info.config = loaded.source.text;
  info.overrides = loaded.source.assignments;
  info.transport = loaded.source.transport;
  info.versions.merge(build_versions());
  info.environment = recordable(process_environment());
  info.cluster = plan.cluster;
  info.expect = loaded.config.expect;
  info.repeats = plan.repeats;
  info.planned = case_count(plan) * plan.repeats + plan.skipped.size();
  return info;
}

}  // namespace

Recorder::Recorder(const RunOptions& options, Resumption& start, const Plan& plan, RunInfo known)
    : cluster_(plan.cluster),
      writer_(start.writer
                  ? std::move(*start.writer)
                  : store::ResultsWriter(options.output, describe_run(options, start.loaded, plan,
                                                                      std::move(known)))),
      progress_(std::cerr, terminal_width(),
                case_count(plan) * plan.repeats + plan.skipped.size()) {
  if (start.stored)
    start.stored->read([&](auto repeats) {
      std::ranges::for_each(repeats, std::bind_front(&Recorder::note, this));
    });
  for (const auto& each : plan.skipped) {
    if (!ledger_.has(each.subject, 0))
      finished({.subject = each.subject, .status = Status::skipped, .reason = each.reason});
  }
  progress_.count_from_here();
  made_progress_ = false;
}

void Recorder::note(const Measurement& measurement) {
  ledger_.add(measurement);
  if (!is_retest(measurement.subject)) progress_.finished();
  any_failure_ = any_failure_ || measurement.status == Status::failed;
}

void Recorder::starting(const launch::Batch& batch) {
  const auto more = batch.size() > 1 ? fmt::format(" and {} more at once", batch.size() - 1) : "";
  progress_.starting(describe(batch.front()) + more, Clock::now() - began_);
}

void Recorder::finished(Measurement measurement) {
  transport::enforce_path(cluster_, measurement);
  writer_.append(measurement);
  note(measurement);
  made_progress_ = true;
  // A launch that cannot start fails all of its cases for one reason.
  if (measurement.status == Status::failed && measurement.reason != last_failure_) {
    last_failure_ = measurement.reason;
    progress_.say(fmt::format("failed: {}: {}", describe(measurement.subject), measurement.reason));
  }
}

void Recorder::warn(const std::string& message) {
  progress_.say("gpupath: warning: " + message);
}

ExitStatus Recorder::conclude() {
  progress_.say("Results are in " + writer_.directory().string());
  const auto run = store::read_run(writer_.directory());
  report::print_table(std::cout, run, output_style());
  std::cout.flush();
  return any_failure_ || analysis::judge_expectations(run).count(false) > 0
             ? ExitStatus::failed_case
             : ExitStatus::fine;
}

}  // namespace gpupath::cli

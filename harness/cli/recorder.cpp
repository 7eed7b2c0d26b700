#include "cli/recorder.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <ctime>
#include <iostream>

#include "cli/installation.hpp"

namespace gpupath::cli {
namespace {

std::string utc_now() {
  const auto now = std::time(nullptr);
  std::tm parts{};
  ::gmtime_r(&now, &parts);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%SZ", &parts)};
}

std::optional<std::size_t> terminal_width() {
  if (::isatty(STDERR_FILENO) == 0 || lookup(process_environment(), "TERM") == "dumb")
    return std::nullopt;
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

RunInfo describe_run(const RunOptions& options, const LoadedConfig& loaded, const Plan& plan,
                     const Environment& library_versions) {
  RunInfo info;
  info.name = loaded.config.name;
  info.label = options.label;
  info.started = utc_now();
  info.command = options.command;
  info.config = loaded.source.text;
  info.overrides = loaded.source.assignments;
  info.versions = build_versions();
  info.versions.insert(library_versions.begin(), library_versions.end());
  info.environment = recordable(process_environment());
  info.cluster = plan.cluster;
  info.repeats = plan.repeats;
  info.planned = plan.cases.size() * plan.repeats + plan.skipped.size();
  return info;
}

}  // namespace

Recorder::Recorder(const RunOptions& options, const LoadedConfig& loaded, const Plan& plan,
                   const Environment& library_versions)
    : writer_(options.output, describe_run(options, loaded, plan, library_versions)),
      progress_(std::cerr, terminal_width(), plan.cases.size() * plan.repeats) {
  for (const auto& each : plan.skipped) {
    writer_.append({.subject = each.subject, .status = Status::skipped, .reason = each.reason});
  }
}

void Recorder::starting(const Case& subject) {
  progress_.starting(describe(subject), Clock::now() - began_);
}

void Recorder::finished(const Measurement& measurement) {
  writer_.append(measurement);
  progress_.finished();
  // A launch that cannot start fails all of its cases for one reason.
  if (measurement.status == Status::failed && measurement.reason != last_failure_) {
    last_failure_ = measurement.reason;
    progress_.say(fmt::format("failed: {}: {}", describe(measurement.subject), measurement.reason));
  }
}

ExitStatus Recorder::conclude() {
  progress_.clear();
  const auto summary = analysis::summarize(store::read_run(writer_.directory()));
  progress_.say("Results are in " + writer_.directory().string());
  report::print_table(std::cout, summary);
  std::cout.flush();
  return last_failure_.empty() ? ExitStatus::fine : ExitStatus::failed_case;
}

}  // namespace gpupath::cli

#include "run/driver.hpp"

#include "plan/search_plan.hpp"
#include "run/supervisor.hpp"

namespace gpupath::run {
namespace {

struct Driver {
  const launch::Launcher& launcher;
  const Plan& plan;
  schedule::Exclusions& exclusions;
  Recorder& recorder;
  bool all_started = true;

  /// Returns the outcomes of a search.
  std::vector<schedule::SearchRounds::Outcome> run(const Launch& launch, std::size_t number,
                                                   unsigned repeat) {
    const auto log_name = fmt::format("logs/launch-{}-repeat-{}.log", number, repeat + 1);
    const auto log = recorder.writer().open(log_name);
    const auto write_log = [&](std::string_view line) {
      log.write(std::string(line) + "\n", log_name);
    };
    const Listener listener{
        .starting = [&](const schedule::Batch& batch) { recorder.starting(batch); },
        .finished =
            [&](Measurement measurement) {
              measurement.repeat = repeat;
              recorder.finished(std::move(measurement));
            },
        .warn =
            [&](const std::string& message) {
              write_log(message);
              recorder.say("gpupath: warning: " + message);
            },
        .log = write_log};
    schedule::Scheduler scheduler(launch, plan.cluster, recorder.completed(), exclusions, repeat,
                                  log_name);
    supervise(launcher, plan, scheduler, launch.own_settings, listener);
    all_started = all_started && !scheduler.cannot_start();
    return launch.is_searched ? scheduler.queue().outcomes()
                              : std::vector<schedule::SearchRounds::Outcome>{};
  }
};

}  // namespace

bool run_launches(const launch::Launcher& launcher, const std::vector<Launch>& launches,
                  const Plan& plan, schedule::Exclusions& exclusions, Recorder& recorder) {
  Driver driver{launcher, plan, exclusions, recorder};
  std::vector<Launch> narrowing;
  for (unsigned repeat = 0; repeat < plan.repeats; ++repeat) {
    for (std::size_t i = 0; i < launches.size(); ++i) {
      for (const auto& outcome : driver.run(launches[i], i + 1, repeat)) {
        if (!outcome.slow.empty())
          append(narrowing, plan::narrowing_launches(plan, launcher.environment, outcome.slow,
                                                     outcome.passed));
      }
    }
  }
  for (std::size_t i = 0; i < narrowing.size(); ++i)
    driver.run(narrowing[i], launches.size() + i + 1, 0);
  return driver.all_started;
}

}  // namespace gpupath::run

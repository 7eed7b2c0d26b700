#include "run/driver.hpp"

#include <fmt/format.h>

#include "run/supervisor.hpp"

namespace gpupath::run {

bool run_launches(const launch::Launcher& launcher, const std::vector<Launch>& launches,
                  const Plan& plan, schedule::Exclusions& exclusions, Recorder& recorder) {
  bool all_started = true;
  for (unsigned repeat = 0; repeat < plan.repeats; ++repeat) {
    for (std::size_t i = 0; i < launches.size(); ++i) {
      const auto log_name = fmt::format("logs/launch-{}-repeat-{}.log", i + 1, repeat + 1);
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
      schedule::Scheduler scheduler(launches[i], plan.cluster, recorder.completed(), exclusions,
                                    repeat, log_name);
      supervise(launcher, plan, scheduler, launches[i].own_settings, listener);
      all_started = all_started && !scheduler.cannot_start();
    }
  }
  return all_started;
}

}  // namespace gpupath::run

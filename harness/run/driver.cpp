#include "run/driver.hpp"

#include <deque>

#include "plan/launches.hpp"
#include "run/supervisor.hpp"
#include "schedule/follow_ups.hpp"

namespace gpupath::run {
namespace {

/// Whether it is a round of a search between hosts.
bool searches_fabric(const Launch& launch) {
  return !launch.steps.empty() && is_between_hosts(launch.steps.front().front());
}

struct Driver {
  const launch::Launcher& launcher;
  const Plan& plan;
  schedule::Exclusions& exclusions;
  Recorder& recorder;
  schedule::FollowUps follow_ups;
  /// Those of the present round that have yet to run.
  std::deque<Launch> due = {};
  bool all_started = true;

  /// By transport.
  std::map<std::string, schedule::Reachability> reachability = {};

  /// Whether anything has run since the follow-ups were last asked for.
  bool has_news = true;

  bool has_follow_up() {
    if (due.empty() && std::exchange(has_news, false))
      std::ranges::move(follow_ups.next(recorder.summary()), std::back_inserter(due));
    return !due.empty();
  }

  Launch take_follow_up() {
    has_news = true;
    auto first = std::move(due.front());
    due.pop_front();
    return first;
  }

  /// If it `goes_on`, its ranks also take the follow-ups that need no other start.
  void run(const Launch& launch, std::size_t number, unsigned repeat, bool goes_on) {
    const auto log_name = fmt::format("logs/launch-{}-repeat-{}.log", number, repeat + 1);
    const auto log = recorder.writer().open(log_name);
    const auto write_log = [&](std::string_view line) {
      log.write(std::string(line) + "\n", log_name);
    };
    const Listener listener{.starting = [&](const Batch& batch) { recorder.starting(batch); },
                            .finished =
                                [&](Measurement measurement) {
                                  measurement.repeat = repeat;
                                  has_news = true;
                                  recorder.finished(std::move(measurement));
                                },
                            .warn =
                                [&](const std::string& message) {
                                  write_log(message);
                                  recorder.say("gpupath: warning: " + message);
                                },
                            .log = write_log};
    schedule::Scheduler scheduler(
        launch, plan.cluster, recorder.completed(), exclusions, repeat, log_name,
        launch.steps.empty() ? schedule::Reachability{} : reachability[launch.transport]);
    supervise(launcher, plan, scheduler, launch.own_settings, listener, [&] {
      return goes_on && has_follow_up() && searches_fabric(due.front()) &&
                     plan::includes(launch, due.front())
                 ? take_follow_up().steps
                 : std::vector<Batch>{};
    });
    all_started = all_started && !scheduler.cannot_start();
    reachability[launch.transport] = scheduler.reachability();
  }
};

}  // namespace

bool run_launches(const launch::Launcher& launcher, const std::vector<Launch>& launches,
                  const Plan& plan, schedule::Exclusions& exclusions, Recorder& recorder) {
  Driver driver{
      launcher, plan, exclusions, recorder, {plan, launches, launcher.settings.environment}};
  // Only a search plans steps. Its retests meet new partners, where those of a run repeat a case
  // and need a new launch to differ from the first attempt.
  const auto last_search = std::find_if(launches.rbegin(), launches.rend(), searches_fabric);
  const bool shares = last_search != launches.rend() && plan.repeats == 1;
  for (unsigned repeat = 0; repeat < plan.repeats; ++repeat) {
    for (std::size_t i = 0; i < launches.size(); ++i)
      driver.run(launches[i], i + 1, repeat, shares && &launches[i] == &*last_search);
  }
  // The other side of a comparison would have no such launches to take turns with.
  if (launcher.settings.longest_wait_for_turn) return driver.all_started;
  for (auto number = launches.size(); driver.has_follow_up();)
    driver.run(driver.take_follow_up(), ++number, 0, shares);
  return driver.all_started;
}

}  // namespace gpupath::run

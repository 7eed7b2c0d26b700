#include "plan/launches.hpp"
#include "schedule/scheduler.hpp"
#include "support.hpp"

namespace gpupath::schedule {
namespace {

Case between(const std::string& from, const std::string& to) {
  return plan_of("benchmark: bw, from: " + from + ", to: " + to, hosts(5)).cases.at(0);
}

TEST(Exclusions, AHostIsLeftOutOnlyIfItsPartnersWorkWithOthers) {
  Exclusions exclusions;
  for (const auto* partner : {"b", "c", "d"}) exclusions.lost(between("a", partner));
  EXPECT_EQ(exclusions.obstacle(between("a", "e")).text, "");
  exclusions.succeeded(between("b", "c"));
  exclusions.succeeded(between("d", "e"));
  exclusions.lost(between("e", "a"));
  EXPECT_THAT(exclusions.obstacle(between("b", "a")).text,
              StartsWith("a is left out: it hung or crashed with b, c, d, e"));
  EXPECT_EQ(exclusions.obstacle(between("b", "e")).text, "");
}

TEST(Exclusions, ACurveIsGivenUpAfterThreeLossesInARow) {
  Exclusions exclusions;
  const auto subject = between("a", "b");
  for (const bool lost : {true, true, false, true, true})
    (exclusions.*(lost ? &Exclusions::lost : &Exclusions::succeeded))(subject);
  EXPECT_EQ(exclusions.obstacle(subject).text, "");
  exclusions.lost(subject);
  EXPECT_THAT(exclusions.obstacle(subject).text, HasSubstr("3 times in a row"));
}

/// All pairs of eight hosts, without a process. A batch hangs if one of its pairs `hangs`, and
/// the ranks do not say which. Returns the cause of each pair's failure, by its hosts.
template <typename Hangs>
std::map<std::string, Cause> simulate_failures(Hangs hangs) {
  const auto plan = plan_of("benchmark: bw, pattern: all-pairs, ranks: 1", hosts(8));
  const auto launch = plan::group_launches(plan, {}).at(0);
  CompletedCases completed;
  Exclusions exclusions;
  Scheduler scheduler(launch, plan.cluster, completed, exclusions, 0);
  const auto name = [](const Case& subject) { return join(hosts_of(subject), ""); };
  std::map<std::string, Cause> failures;
  std::multiset<std::string> stored;
  const auto store = [&](const Measurement& measurement) {
    completed.add(measurement);
    stored.insert(name(measurement.subject));
    if (measurement.status != Status::ok)
      failures[name(measurement.subject)] = measurement.reason.cause;
  };
  for (auto batch = scheduler.next(); !batch.empty(); batch = scheduler.next()) {
    if (std::ranges::any_of(batch, hangs, name)) {
      Loss loss{.why = {"it hung", Cause::hung}, .started = true};
      for (const auto& subject : batch) loss.running.push_back({subject, Phase::start});
      scheduler.lost(loss);
    } else {
      for (const auto& subject : batch) {
        store(measured_at(subject, 20));
        scheduler.finished(measured_at(subject, 20));
      }
    }
    std::ranges::for_each(scheduler.take_failures(), store);
  }
  std::ranges::for_each(scheduler.take_failures(), store);
  EXPECT_THAT(stored, SizeIs(56));
  EXPECT_THAT(std::set(stored.begin(), stored.end()), SizeIs(56));
  return failures;
}

TEST(Scheduler, FailsOnlyThePairThatHangsInABatch) {
  EXPECT_THAT(simulate_failures([](const std::string& pair) { return pair == "cf"; }),
              ElementsAre(Pair("cf", Cause::hung)));
}

TEST(Scheduler, StopsTryingAHostThatHangsWithEveryPartner) {
  const auto failures = simulate_failures(
      [](const std::string& pair) { return pair.find('c') != std::string::npos; });
  EXPECT_THAT(failures, AllOf(SizeIs(14), Each(Key(HasSubstr("c")))));
  EXPECT_THAT(failures, Contains(Pair(testing::_, Cause::hung)).Times(testing::Le(5)));
  EXPECT_EQ(failures.at("cb"), Cause::host_left_out);
}

TEST(Scheduler, APairIsCutOnlyOnceOneOfItsHostsHasFailedInAnEarlierLaunch) {
  const auto plan = plan_of("benchmark: bw, pattern: all-pairs, ranks: 1", hosts(5));
  const auto launch = plan::group_launches(plan, {}).at(0);
  const CompletedCases completed;
  Exclusions exclusions;
  Scheduler scheduler(launch, plan.cluster, completed, exclusions, 0);
  const auto cut_after = [&](std::vector<Loss::FailedContact> contacts) {
    scheduler.lost({.why = {"killed", Cause::crashed},
                    .started = true,
                    .failed_contacts = std::move(contacts),
                    .host_count = 5});
    return scheduler.reachability().among({"a", "b", "c", "d", "e"}).size();
  };
  EXPECT_EQ(cut_after({{"a", "b", "refused"}, {"a", "c", "refused"}}), 0);
  EXPECT_EQ(cut_after({{"d", "e", "refused"}}), 0);
  EXPECT_EQ(cut_after({{"a", "b", "refused"}}), 1);
  EXPECT_EQ(scheduler.reachability().obstacle(between("b", "a")).cause, Cause::unreachable);
}

}  // namespace
}  // namespace gpupath::schedule

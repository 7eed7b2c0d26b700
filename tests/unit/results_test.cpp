#include <cmath>
#include <sstream>

#include "model/json/serialization.hpp"
#include "report/formats/formats.hpp"
#include "report/formats/osu.hpp"
#include "run/progress.hpp"
#include "store/results_directory.hpp"
#include "support.hpp"

namespace gpupath {
namespace {

HeldRun held(const gpupath::Run& run, Words* damage = nullptr) {
  HeldRun whole{run.info, {}};
  const auto left_out = run.read([&](auto repeats) {
    whole.measurements.insert(whole.measurements.end(), repeats.begin(), repeats.end());
  });
  if (damage != nullptr) *damage = left_out;
  return whole;
}

HeldRun stored() {
  return held(store::read_run(FIXTURES "/format-1"));
}

std::string printed(report::Printer print, const gpupath::Run& run = stored()) {
  std::ostringstream out;
  print(out, run, {});
  return out.str();
}

TEST(Format1, OpensWhole) {
  EXPECT_THAT(stored().measurements, SizeIs(8));
  EXPECT_THAT(analysis::summarize(stored()).warnings, IsEmpty());
}

TEST(Summary, CombinesLaunchesWhateverTheirWindows) {
  // 1, 2 and 4 GB/s, with 192, 24 and 192 MB in 252 ms.
  const auto figures = analysis::summarize(stored()).cases.at(0).figures.value();
  EXPECT_DOUBLE_EQ(figures.median, 2);
  EXPECT_NEAR(figures.mean, 408.0 / 252, 1e-9);
  EXPECT_EQ(figures.coverage, analysis::Coverage::launches);
  EXPECT_NEAR(std::log2(figures.interval->high), 1 + 4.3027 * std::sqrt(38.0 / 15), 1e-3);
}

TEST(Summary, OneLaunchHasTheIntervalOfItsSamples) {
  const auto figures = analysis::summarize(stored()).cases.at(1).figures.value();
  EXPECT_DOUBLE_EQ(figures.median, 2);
  EXPECT_DOUBLE_EQ(figures.mean, 3);
  EXPECT_DOUBLE_EQ(figures.worst, 8);
  EXPECT_DOUBLE_EQ(figures.interval->low, 1);
  EXPECT_EQ(figures.coverage, analysis::Coverage::samples);
}

TEST(Summary, OneFailedRepeatFailsTheCase) {
  const auto result = analysis::summarize(stored()).cases.at(3);
  EXPECT_EQ(result.status, Status::failed);
  EXPECT_FALSE(result.figures);
}

TEST(Warnings, ComeFromWhatWasReadBack) {
  auto run = stored();
  run.measurements[4].placements[1].cpus = {0};
  run.measurements[0].placements[1].page_numa = {0, 1};
  run.measurements.pop_back();
  EXPECT_THAT(analysis::summarize(run).warnings,
              ElementsAre(HasSubstr("holds 7 of 8"),
                          HasSubstr("b rank 2 had buffers on NUMA node 0-1, not 0"),
                          HasSubstr("ranks on a shared CPUs")));
}

TEST(Csv, KeepsItsContractAndUsersTextAsText) {
  const auto lines = split(printed(report::print_csv), '\n');
  EXPECT_THAT(
      lines.at(0),
      StartsWith("benchmark,memory,transport,path,src_host,dst_host,size_bytes,status,reason,"
                 "bandwidth_gb_s,latency_us,ci_low,ci_high,ceiling_gb_s,"));
  EXPECT_THAT(lines.at(2),
              AllOf(StartsWith("latency,H-H,tcp,unknown,a,b,8,ok,,,2.00000,1.00000,8.00000,,"),
                    HasSubstr(",'=1+1,")));
  EXPECT_THAT(lines.at(3), HasSubstr(",0 1,2,7.50000 2.50000,"));
  EXPECT_THAT(lines.at(5), StartsWith(R"(bibw,H-H,tcp,,a,b,8,skipped,"no, ""never""",,,,,)"));
}

TEST(EveryFormat, LabelsSimulatedFigures) {
  EXPECT_THAT(printed(report::print_table),
              testing::ContainsRegex("memcpy on a[^\n]*SIMULATED GPU"));
  EXPECT_THAT(printed(report::print_osu), HasSubstr("SIMULATED GPU"));
  EXPECT_THAT(printed(report::print_json), HasSubstr(R"("simulated":true)"));
}

TEST(OsuText, HasOsusColumnsAndStatistic) {
  EXPECT_THAT(printed(report::print_osu),
              HasSubstr("# Size        Bandwidth (MB/s)\n1000000                2000.00\n"));
  const auto latency = stored().measurements.at(3);
  EXPECT_EQ(report::osu_row(latency, {true, {50}}),
            "8                         3.00                Pass                2.00\n");
}

TEST(Store, KeepsWhatItWasGivenAndNeverOverwrites) {
  const TemporaryDirectory directory;
  const auto run = stored();
  store::ResultsWriter writer(directory / "r", run.info);
  for (const auto& each : run.measurements) writer.append(each);
  EXPECT_EQ(printed(report::print_json, store::read_run(directory / "r")),
            printed(report::print_json));
  EXPECT_THAT(refusal([&] { store::ResultsWriter(directory / "r", run.info); }),
              HasSubstr("never overwrites"));
}

TEST(Store, ATornLastLineCostsOnlyItself) {
  const TemporaryDirectory directory;
  std::filesystem::copy(FIXTURES "/format-1", directory / "r");
  const auto path = directory / "r/measurements.jsonl";
  std::filesystem::resize_file(path, std::filesystem::file_size(path) - 20);
  Words damage;
  const auto run = held(store::read_run(directory / "r"), &damage);
  EXPECT_THAT(run.measurements, SizeIs(7));
  EXPECT_THAT(damage, ElementsAre("line 8 of measurements.jsonl is left out: it is cut short"));
}

TEST(Format2, OpensWhole) {
  Words damage;
  const auto run = held(store::read_run(FIXTURES "/format-2"), &damage);
  EXPECT_THAT(damage, IsEmpty());
  ASSERT_THAT(run.measurements, SizeIs(2));
  const auto& back = run.measurements[1];
  EXPECT_THAT(hosts_of(back.subject), ElementsAre("b", "a"));
  const auto& timing = back.timing.value();
  EXPECT_THAT(timing.samples, ElementsAre(Seconds{0.002}, Seconds{0.0021}, Seconds{0.0019}));
  EXPECT_THAT(timing.single_operations.buckets, ElementsAre(Pair(-289, 1), Pair(-286, 2)));
  EXPECT_EQ(timing.window, 4U);
  EXPECT_EQ(back.placements.at(0).cpu_use.value().system, Seconds{0.005});
  EXPECT_EQ(back.placements.at(1).counters.at("eth0").find(Counter::drops), 7U);
  EXPECT_EQ(back.paths.at(0).carrier, Path::tcp);
}

TEST(Format2, StoresWhatPairsShareOnceAndGoesOnAfterATornLine) {
  const TemporaryDirectory directory;
  const auto run = held(store::read_run(FIXTURES "/format-2"));
  store::ResultsWriter(directory / "r", run.info).append(run.measurements[0]);
  std::ofstream(directory / "r/shared.jsonl", std::ios::app) << R"({"id":4,"en)";
  auto later = run.measurements[1];
  later.timing->window = 8;
  store::ResultsWriter::reopen(directory / "r")->append(later);
  const auto read = held(store::read_run(directory / "r")).measurements;
  ASSERT_THAT(read, SizeIs(2));
  EXPECT_EQ(encode(read[0]), encode(run.measurements[0]));
  EXPECT_EQ(encode(read[1]), encode(later));
  EXPECT_THAT(store::read_shared_parts(directory / "r"),
              testing::UnorderedElementsAre(Key(1), Key(2), Key(3), Key(4)));
}

TEST(Format2, APairWithoutItsSharedPartsIsNamed) {
  const TemporaryDirectory directory;
  std::filesystem::copy(FIXTURES "/format-2", directory / "r");
  std::filesystem::remove(directory / "r/shared.jsonl");
  Words damage;
  held(store::read_run(directory / "r"), &damage);
  EXPECT_THAT(damage, AllOf(SizeIs(2), Each(HasSubstr("shared.jsonl lacks its part 1"))));
}

TEST(Format2, AnotherRunsSharedPartsGiveNoFigureToTheWrongHosts) {
  const TemporaryDirectory directory;
  auto run = held(store::read_run(FIXTURES "/format-2"));
  for (const auto* name : {"r", "other"}) {
    store::ResultsWriter writer(directory / name, run.info);
    for (const auto& each : run.measurements) writer.append(each);
    std::ranges::reverse(run.measurements);
  }
  std::filesystem::rename(directory / "other/shared.jsonl", directory / "r/shared.jsonl");
  Words damage;
  EXPECT_THAT(held(store::read_run(directory / "r"), &damage).measurements, IsEmpty());
  EXPECT_THAT(damage, AllOf(SizeIs(2), Each(HasSubstr("may be another run's"))));
}

TEST(Format2, TheIdsOfLostPartsAreNotUsedAgain) {
  const TemporaryDirectory directory;
  const auto run = held(store::read_run(FIXTURES "/format-2"));
  store::ResultsWriter(directory / "r", run.info).append(run.measurements[0]);
  std::filesystem::remove(directory / "r/shared.jsonl");
  store::ResultsWriter::reopen(directory / "r")->append(run.measurements[1]);
  EXPECT_THAT(store::read_shared_parts(directory / "r"),
              testing::UnorderedElementsAre(Key(4), Key(5), Key(6)));
}

TEST(Store, ARetryVoidsTheRetestsThatFailedButNotWrongData) {
  const TemporaryDirectory directory;
  const auto run = held(store::read_run(FIXTURES "/format-2"));
  store::ResultsWriter writer(directory / "r", run.info);
  const auto add = [&](unsigned round, Cause cause) {
    Measurement failed{.subject = run.measurements[0].subject,
                       .status = Status::failed,
                       .reason = {"text", cause}};
    failed.subject.round = round;
    writer.append(failed);
  };
  add(2, Cause::unreachable);
  add(3, Cause::corrupt_data);
  writer.forget_failed_retests();
  add(4, Cause::unreachable);
  std::vector<unsigned> rounds;
  for (const auto& each : held(store::read_run(directory / "r")).measurements)
    rounds.push_back(each.subject.round);
  EXPECT_THAT(rounds, ElementsAre(3, 4));
}

TEST(Store, ANewerFormatIsRefusedByName) {
  const TemporaryDirectory directory;
  (void)directory.write("run.json", R"({"format_version": 99})");
  EXPECT_THAT(refusal([&] { store::read_run(directory / ""); }), HasSubstr("format version 99"));
}

TEST(Progress, IsABarOnATerminalAndSparseLinesInALog) {
  const auto shown = [](std::optional<std::size_t> width) {
    std::ostringstream out;
    run::Progress progress(out, width, 4);
    for (const double elapsed : {0, 1, 70}) {
      progress.starting("bw", Seconds{elapsed});
      progress.finished();
    }
    return out.str();
  };
  EXPECT_EQ(shown(std::nullopt), "[0/4] bw\n[2/4, 1:11 left] bw\n");
  EXPECT_THAT(shown(80), HasSubstr("\r[############............] 2/4, 1:11 left  bw"));
}

}  // namespace
}  // namespace gpupath

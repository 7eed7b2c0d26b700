#include <cmath>
#include <random>

#include "base/files.hpp"
#include "base/histogram.hpp"
#include "base/shared_list.hpp"
#include "base/statistics.hpp"
#include "config/secrets.hpp"
#include "model/hardware/counters.hpp"
#include "model/metric.hpp"
#include "support.hpp"

namespace gpupath {
namespace {

using namespace std::string_literals;

std::vector<Seconds> one_to(int count) {
  std::vector<Seconds> times;
  for (int i = count; i >= 1; --i) times.emplace_back(i);
  return times;
}

TEST(Sizes, DecimalAndBinaryUnitsDiffer) {
  EXPECT_EQ(parse_bytes("21MB").count, 21'000'000U);
  EXPECT_EQ(parse_bytes("2.01MB").count, 2'010'000U);
  EXPECT_EQ(parse_bytes("1e6").count, 1'000'000U);
  for (const auto* text : {"4MiB", "4 MiB", "4mib", "4M", "4194304", " 4096KiB "}) {
    EXPECT_EQ(parse_bytes(text).count, 4'194'304U) << text;
  }
}

TEST(Sizes, NonsenseIsRefused) {
  for (const auto* text : {"", "MB", "-1", "1.5", "1,024", "4Mbit", "nan", "inf", "1e30", "0x10"}) {
    EXPECT_THROW(parse_bytes(text), InputError) << text;
  }
}

TEST(Sizes, AreWrittenExactly) {
  EXPECT_EQ(format_bytes({4'194'304}), "4 MiB");
  EXPECT_EQ(format_bytes({21'000'000}), "21 MB");
  EXPECT_EQ(format_bytes({1'048'577}), "1048577 B");
}

TEST(Intervals, OneThatTellsNothingIsUnknown) {
  EXPECT_EQ(describe_interval(7.65, 1.54, 38), "1.54 to 38.0");
  EXPECT_EQ(describe_interval(0.991, 6.88e-21, 1.43e20), "unknown");
}

TEST(Quantities, NeedTheirUnit) {
  EXPECT_DOUBLE_EQ(parse_duration("250ms").count(), 0.25);
  EXPECT_DOUBLE_EQ(parse_duration("2 min").count(), 120);
  EXPECT_DOUBLE_EQ(parse_percentage("0.5%"), 0.005);
  EXPECT_THROW(parse_duration("5"), InputError);
  EXPECT_THROW(parse_percentage("1"), InputError);
  EXPECT_THROW(parse_count("3x", 1, 9), InputError);
}

TEST(Text, ShellWordsStayWords) {
  EXPECT_EQ(shell_command(Words{"a=1", "it's $(x)", ""}), R"(a=1 'it'\''s $(x)' '')");
}

TEST(Text, ControlCharactersAreEscaped) {
  EXPECT_EQ(printable("a\n\x1b[2Jb"), R"(a\x0a\x1b[2Jb)");
}

TEST(TextFiles, ReadTheSameHoweverTheyWereSaved) {
  const TemporaryDirectory directory;
  for (const auto& bytes :
       {"a\n\xc3\xa9\n"s, "\xef\xbb\xbf"s + "a\r\n\xc3\xa9\r\n", "a\r\xc3\xa9\r"s,
        "\xff\xfe"s + "a\0\n\0\xe9\0\n\0"s, "\xfe\xff\0a\0\n\0\xe9\0\n"s}) {
    EXPECT_EQ(read_text_file(directory.write("f", bytes), "file", {100}), "a\n\xc3\xa9\n");
  }
}

TEST(TextFiles, RefusalsNameTheCause) {
  const TemporaryDirectory directory;
  const auto read = [](const auto& path) {
    return refusal([&] { read_text_file(path, "config", {8}); });
  };
  EXPECT_THAT(read(directory / "none"), HasSubstr("No such file"));
  EXPECT_THAT(read(directory / "."), HasSubstr("Is a directory"));
  EXPECT_THAT(read(directory.write("f", "123456789")), HasSubstr("larger than 8 B"));
  EXPECT_THAT(read(directory.write("f", "a\0b"s)), HasSubstr("not a text file"));
}

TEST(Environment, OnlyTheAllowListIsRecorded) {
  EXPECT_THAT(config::recordable({{"UCX_TLS", "tcp"},
                                  {"AWS_SECRET", "x"},
                                  {"SLURM_JWT", "x"},
                                  {"OMPI_MCA_orte_precondition_transports", "x"}}),
              ElementsAre(Key("UCX_TLS")));
}

TEST(MedianInterval, UsesTheRanksOfTheBinomialTable) {
  EXPECT_FALSE(median_interval(one_to(5)));
  for (const auto& [count, low, high] :
       {std::tuple{6, 1, 6}, {10, 2, 9}, {20, 6, 15}, {100, 40, 61}}) {
    const auto interval = median_interval(one_to(count)).value();
    EXPECT_EQ(interval.low.count(), low);
    EXPECT_EQ(interval.high.count(), high);
  }
  // 2500 - 1.96 * sqrt(5000) / 2, where 2^-5000 underflows.
  EXPECT_NEAR(median_interval(one_to(5000))->low.count(), 2431, 1);
}

TEST(LaunchInterval, IsStudentsWithAnAllowanceForDrift) {
  EXPECT_FALSE(launch_interval(one_to(1)));
  // The mean of three has the variance (3 + 4 * 0.75 + 2 * 0.75^2) / 9 = 19/24 of one's, and they
  // show 3/2 * 5/24 of it. The logarithms are -1, 0 and 1: sqrt(38/15) times t = 4.303.
  const auto interval =
      launch_interval({Seconds{std::exp(-1)}, Seconds{1}, Seconds{std::exp(1)}}).value();
  EXPECT_NEAR(std::log(interval.high.count()), 6.848, 1e-3);
  EXPECT_NEAR(std::log(interval.low.count()), -6.848, 1e-3);
}

double coverage_with_drift(int launches, double correlation) {
  std::mt19937 random(1);
  std::normal_distribution<double> noise(0, 0.1);
  int covered = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    std::vector<Seconds> times(static_cast<std::size_t>(launches));
    double level = noise(random);
    for (auto& time : times) {
      level = correlation * level + std::sqrt(1 - correlation * correlation) * noise(random);
      time = Seconds{std::exp(level)};
    }
    const auto interval = launch_interval(times).value();
    covered += interval.low.count() <= 1 && interval.high.count() >= 1 ? 1 : 0;
  }
  return covered / 2000.0;
}

TEST(LaunchInterval, CoversTheTrueMedianOfLaunchesThatDrift) {
  for (const int launches : {2, 3, 5, 8, 12, 30}) {
    EXPECT_NEAR(coverage_with_drift(launches, 0.7), 0.955, 0.025) << launches;
    EXPECT_GE(coverage_with_drift(launches, 0), 0.95) << launches;
  }
}

TEST(RepeatedRankBound, MissesAtAnyOfTwoHundredLooksLessThanOnceInTwenty) {
  // Seven alike have the odds 2^7 / 8 = 16, and eight 2^8 / 9 = 28.
  EXPECT_EQ(repeated_rank_bound(7, 0.05), 0U);
  EXPECT_EQ(repeated_rank_bound(8, 0.05), 1U);
  std::vector<std::size_t> bounds;
  for (std::size_t count = 0; count <= 200; ++count)
    bounds.push_back(repeated_rank_bound(count, 0.05));
  std::mt19937 random(1);
  int missed = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    bool ever = false;
    for (std::size_t count = 1, below = 0; count <= 200; ++count) {
      below += random() % 2;
      ever = ever || std::min(below, count - below) < bounds[count];
    }
    missed += ever ? 1 : 0;
  }
  EXPECT_THAT(missed, AllOf(testing::Gt(20), testing::Le(100)));
}

TEST(Histogram, ShowsAStallThatTheMedianHides) {
  Histogram histogram;
  for (int i = 0; i < 980; ++i) histogram.add(Seconds{1e-3});
  for (int i = 0; i < 20; ++i) histogram.add(Seconds{0.5});
  EXPECT_NEAR(histogram.quantile(0.5).count(), 1.011e-3, 0.011e-3);
  EXPECT_EQ(histogram.quantile(0.99).count(), 0.5);
  EXPECT_THAT(histogram.buckets, SizeIs(2));
}

TEST(Units, FitTheFigureAndAreRepeatedWhereTheyChange) {
  EXPECT_EQ(rate_text(0.0118), "11.8 MB/s");
  EXPECT_EQ(rate_text(0.9994), "999 MB/s");
  EXPECT_EQ(rate_text(24.3), "24.3 GB/s");
  EXPECT_EQ(rate_text(0.0245, 0.0118), "24.5");
  EXPECT_EQ(rate_text(24.3, 0.5), "24.3 GB/s");
  EXPECT_EQ(rounded(Metric::latency, 0.25), "0.250 us");
}

TEST(SharedList, CopiesShareTheirItemsUntilOneIsChanged) {
  SharedList<int> first{1, 2};
  int& held = first[0];
  const auto plain = first;
  held = 5;
  EXPECT_THAT(plain.all(), ElementsAre(1, 2));

  first.share();
  auto second = first;
  EXPECT_EQ(&first.all(), &second.all());
  second[1] = 7;
  second.push_back(9);
  EXPECT_THAT(first.all(), ElementsAre(5, 2));
  EXPECT_THAT(second.all(), ElementsAre(5, 7, 9));
}

// Packed pairs store their counts in that order, without names.
TEST(Counts, AreInTheOrderOfTheirNamesAndAbsentIsNotZero) {
  using enum Counter;
  Counts counts{{tx_bytes, 1}, {drops, 0}, {retransmits, 2}};
  counts += {{cnps, 4}, {retransmits, 3}};
  EXPECT_THAT(std::vector(counts.begin(), counts.end()),
              ElementsAre(Pair(cnps, 4), Pair(drops, 0), Pair(retransmits, 5), Pair(tx_bytes, 1)));
  EXPECT_EQ(counts.find(drops), 0U);
  EXPECT_EQ(counts.find(pauses), std::nullopt);
}

}  // namespace
}  // namespace gpupath

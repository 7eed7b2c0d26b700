#include <cstring>
#include <numeric>

#include "engine/messages/buffers.hpp"
#include "engine/sampling/common_window.hpp"
#include "engine/sampling/stopping_rule.hpp"
#include "support.hpp"

namespace gpupath::engine {
namespace {

Timeline at_milliseconds(std::initializer_list<int> times) {
  Timeline marks;
  for (const int time : times)
    marks.push_back({Clock::time_point(std::chrono::milliseconds{time}), marks.size()});
  return marks;
}

TEST(CommonWindow, LeavesOutTheTimeThatAFlowRanAlone) {
  // A link carries an operation in 10 ms. From 30 to 110 ms, two flows share it.
  const auto window = common_window({at_milliseconds({0, 10, 20, 30, 50, 70, 90, 110}),
                                     at_milliseconds({30, 50, 70, 90, 110, 120, 130})},
                                    Seconds{0.04})
                          .value();
  EXPECT_DOUBLE_EQ(window.length.count(), 0.08);
  EXPECT_THAT(window.operations, ElementsAre(4, 4));
  EXPECT_THAT(window.samples, ElementsAre(Seconds{0.01}, Seconds{0.01}));
}

TEST(CommonWindow, CountsPartOfAnOperationAtAnEdge) {
  const auto window = common_window({at_milliseconds({0, 40, 80, 120}),
                                     at_milliseconds({10, 35, 60, 85, 110, 135})},
                                    Seconds{1})
                          .value();
  EXPECT_DOUBLE_EQ(window.length.count(), 0.11);
  EXPECT_THAT(window.operations,
              ElementsAre(DoubleNear(110.0 / 40, 1e-9), DoubleNear(110.0 / 25, 1e-9)));
}

TEST(CommonWindow, FlowsThatRanOneAfterTheOtherHaveNone) {
  EXPECT_FALSE(
      common_window({at_milliseconds({0, 10, 20}), at_milliseconds({20, 30, 40})}, Seconds{1}));
}

TEST(FlowLog, CountsAMillionOperationsAndOneStallInBoundedMemory) {
  using namespace std::chrono_literals;
  FlowLog log(1us, 1);
  Clock::time_point now;
  log.begin(now);
  for (int i = 0; i < 1'000'000; ++i) log.add(now += i == 777 ? 9000us : 10us);
  EXPECT_LE(log.timeline().size(), 2048U);
  EXPECT_EQ(log.timeline().back().operations, 1'000'000U);
  EXPECT_EQ(log.histogram().count_above(50us), 1U);
  EXPECT_EQ(log.histogram().longest, 9ms);
}

TEST(StoppingRule, StopsOnPrecisionOrOnTimeAndSaysWhich) {
  const Sampling sampling{0.01, Seconds{1}, {}};
  std::vector<Seconds> noisy;
  for (int i = 1; i <= 50; ++i) noisy.emplace_back(i);
  EXPECT_EQ(stop_reason(sampling, std::vector(12, Seconds{1}), Seconds{0.1}),
            StopReason::precision);
  EXPECT_FALSE(stop_reason(sampling, std::vector(6, Seconds{1}), Seconds{0.1}));
  EXPECT_FALSE(stop_reason(sampling, noisy, Seconds{0.9}));
  EXPECT_EQ(stop_reason(sampling, noisy, Seconds{1}), StopReason::max_time);
  EXPECT_FALSE(stop_reason(sampling, {}, Seconds{5}));
  const Sampling brief{0.01, Seconds{0.08}, {}};
  EXPECT_FALSE(stop_reason(brief, std::vector(5, Seconds{0.1}), Seconds{0.5}));
  EXPECT_EQ(stop_reason(brief, std::vector(6, Seconds{0.1}), Seconds{0.6}), StopReason::max_time);
  EXPECT_EQ(stop_reason(brief, std::vector(2, Seconds{0.5}), Seconds{1}), StopReason::max_time);
}

class Verification : public testing::TestWithParam<std::uint64_t> {
 protected:
  Verification() : buffers(subject, 0, nullptr) {
    subject.size = {GetParam()};
    from = buffers.source(MemoryKind::host, 0);
    to = buffers.destination(MemoryKind::host, 0);
    buffers.refill();
  }

  void copy(std::size_t count) const { std::memcpy(to.address, from.address, count); }

  Case subject;
  MessageBuffers buffers;
  View from;
  View to;
};

TEST_P(Verification, PassesAWholeCopy) {
  copy(GetParam());
  EXPECT_NO_THROW(buffers.verify());
}

TEST_P(Verification, FindsOneMissingByte) {
  copy(GetParam() - 1);
  const auto size = std::to_string(GetParam());
  EXPECT_THAT([&] { buffers.verify(); }, testing::ThrowsMessage<std::runtime_error>(HasSubstr(
                                             "1 of " + size + " bytes wrong, the first at offset " +
                                             std::to_string(GetParam() - 1))));
}

TEST_P(Verification, DoesNotAcceptAnEarlierDelivery) {
  copy(GetParam());
  buffers.refill();
  EXPECT_THROW(buffers.verify(), std::runtime_error);
}

INSTANTIATE_TEST_SUITE_P(Sizes, Verification, testing::Values(1, 7, 4096, (1U << 20U) + 3));

}  // namespace
}  // namespace gpupath::engine

// Runs at several rank counts.
#include <gmock/gmock.h>

#include <thread>

#include "engine/local/flow_threads.hpp"
#include "engine/messages/pair_timer.hpp"
#include "mpi/agreement.hpp"

namespace gpupath {
namespace {

using Kind = mpi::AgreedFailure::Kind;

std::optional<mpi::AgreedFailure> outcome(const std::function<void()>& collective) {
  try {
    collective();
  } catch (const mpi::AgreedFailure& failure) {
    return failure;
  }
  return std::nullopt;
}

class Ranks : public testing::Test {
 protected:
  const mpi::Communicator world = mpi::Communicator::world();
  const int last = world.size() - 1;
};

TEST_F(Ranks, AllLearnOfOneRanksFailure) {
  const auto failure = outcome([&] {
    mpi::agree(world, [&] {
      if (world.rank() == last) throw std::runtime_error("broken");
      throw Unsupported("a failure outranks this");
    });
  });
  ASSERT_TRUE(failure);
  EXPECT_STREQ(failure->what(), "broken");
  EXPECT_EQ(failure->rank, last);
  EXPECT_EQ(failure->kind, Kind::failure);
  EXPECT_FALSE(outcome([&] { mpi::agree(world, [] {}); }));
}

TEST_F(Ranks, ASubgroupIsNumberedInTheOrderGiven) {
  const auto group = world.subgroup({last, 0});
  EXPECT_EQ(group ? group->rank() : -1, world.rank() == last ? 0 : world.rank() == 0 ? 1 : -1);
  world.barrier(mpi::Waiting::sleep);
}

TEST_F(Ranks, GatherTakesUnequalLengths) {
  const auto texts = world.gather_text(std::string(static_cast<std::size_t>(world.rank()), 'x'));
  ASSERT_EQ(std::ssize(texts), world.rank() == 0 ? world.size() : 0);
  for (std::size_t rank = 0; rank < texts.size(); ++rank)
    EXPECT_EQ(texts[rank], std::string(rank, 'x'));
}

TEST_F(Ranks, FixedCountsAreRunExactly) {
  Case subject;
  subject.size = {10};
  subject.sampling.fixed = {3, 20};
  unsigned messages = 0;
  const engine::Body body{[&](unsigned count) { messages += count; }, Window{64, true}, 2};
  const auto timing = engine::time_pair(world, body, subject);
  EXPECT_EQ(messages, 23U * 64);
  if (world.rank() != 0) return;
  EXPECT_EQ(timing.operations, 20);
  EXPECT_EQ(timing.bytes_per_operation.count, 10U * 64 * 2);
}

TEST_F(Ranks, TheWindowShrinksOnALinkThatOneMessageFills) {
  Case subject;
  subject.sampling.max_time = Seconds{0.01};
  const engine::Body body{
      [](unsigned count) { std::this_thread::sleep_for(Seconds{0.11} * count); }, Window{64, true}};
  EXPECT_EQ(engine::time_pair(world, body, subject).window, 1U);
}

TEST_F(Ranks, AnErrorInOneConcurrentFlowEndsAll) {
  int operations = 0;
  const auto operate = [&] {
    if (world.rank() == last && ++operations == 5) throw std::runtime_error("lost the GPU");
  };
  const engine::Flows flows{{{"GPU1", 0, operate}}, {1}};
  engine::FlowThreads threads(flows, Seconds{1}, [](std::size_t /*flow*/) {});
  const auto failure = outcome([&] {
    mpi::agree(world, [&] {
      for (int order = 0; order < 6; ++order) threads.record(false);
      threads.check();
    });
  });
  ASSERT_TRUE(failure);
  EXPECT_STREQ(failure->what(), "GPU1: lost the GPU");
}

TEST_F(Ranks, ABarrierThatDoesNotBlockEndsOnlyWhenAllHaveEntered) {
  const auto group = mpi::Communicator::world(
      {std::vector<std::size_t>(static_cast<std::size_t>(world.size())), {}});
  int entered = 0;
  if (world.rank() == last) {
    // Rank 0 asks a hundred times before it lets this one in.
    MPI_Recv(&entered, 1, MPI_INT, 0, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  const auto all_entered = group.begin_barrier();
  if (world.rank() == 0) {
    for (int i = 0; i < 100; ++i) EXPECT_FALSE(all_entered());
    MPI_Send(&entered, 1, MPI_INT, last, 7, MPI_COMM_WORLD);
  }
  while (!all_entered()) {
  }
  EXPECT_EQ(group.minimum(10 - world.rank()), 10 - last);
}

}  // namespace
}  // namespace gpupath

int main(int count, char** words) {
  testing::InitGoogleTest(&count, words);
  const gpupath::mpi::Runtime runtime;
  return RUN_ALL_TESTS();
}

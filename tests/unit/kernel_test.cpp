// The bodies of the GPU kernels, with their threads run one after another on the host.
#include <numeric>

#include "gpu/cuda/kernel_bodies.hpp"
#include "support.hpp"

namespace gpupath::gpu::bodies {
namespace {

void expect_exact_copy(std::size_t size, std::size_t from_at, std::size_t to_at,
                       std::size_t threads) {
  std::vector<unsigned char> from(from_at + size);
  for (std::size_t i = 0; i < from.size(); ++i) from[i] = static_cast<unsigned char>(i % 251 + 1);
  std::vector<unsigned char> to(to_at + size + 32);
  auto expected = to;
  std::copy_n(from.data() + from_at, size, expected.data() + to_at);
  for (std::size_t thread = 0; thread < threads; ++thread) {
    copy(to.data() + to_at, from.data() + from_at, size, thread, threads);
  }
  EXPECT_TRUE(to == expected) << size << " B from +" << from_at << " to +" << to_at << ", "
                              << threads << " threads";
}

TEST(CopyKernel, CopiesEverySizeAndAlignmentAndNothingMore) {
  for (const std::size_t size : {0U, 1U, 15U, 16U, 17U, 191U, 192U, 193U, 1345U, 6161U}) {
    for (const std::size_t from_at : {0U, 1U, 8U, 15U}) {
      for (const std::size_t to_at : {0U, 1U, 8U, 15U}) {
        for (const std::size_t threads : {1U, 7U, 32U, 512U})
          expect_exact_copy(size, from_at, to_at, threads);
      }
    }
  }
}

TEST(CopyKernel, NoByteIsWrittenByTwoThreads) {
  const std::vector<unsigned char> ones(4099, 1);
  int written = 0;
  for (std::size_t thread = 0; thread < 7; ++thread) {
    std::vector<unsigned char> to(ones.size());
    copy(to.data() + 3, ones.data() + 3, 4096, thread, 7);
    written += std::accumulate(to.begin(), to.end(), 0);
  }
  EXPECT_EQ(written, 4096);
}

TEST(ChaseKernel, GoesOnFromWhereItStopped) {
  const std::array<std::uint64_t, 4> links{2, 0, 3, 1};
  std::uint64_t position = 0;
  chase(links.data(), &position, 2);
  EXPECT_EQ(position, 3U);
  chase(links.data(), &position, 5);
  EXPECT_EQ(position, 1U);
}

TEST(BurnKernel, DoesTheArithmeticThatItCounts) {
  EXPECT_EQ(burn(3, 10), 3);  // 10, 6, 4, 3
}

}  // namespace
}  // namespace gpupath::gpu::bodies

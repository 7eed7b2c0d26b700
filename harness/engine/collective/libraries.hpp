// A collective's declaration as calls into MPI or NCCL.
#pragma once

#include <deque>
#include <map>

#include "engine/collective/collective_buffers.hpp"
#include "fabric/nccl/log.hpp"
#include "gpu/nccl.hpp"
#include "mpi/communicator.hpp"

namespace gpupath::engine {

/// The timed code. It allocates, logs and verifies nothing.
struct CollectiveBody {
  std::function<void()> call;
  /// MPI's calls are timed one by one, with this between them, as in OSU.
  std::function<void()> barrier = {};
  /// NCCL's are queued, and then awaited once with this, as in nccl-tests.
  std::function<void()> wait = {};
};

/// A rank's MPI communicators, by their members.
class MpiGroups {
 public:
  MpiGroups();
  MpiGroups(const MpiGroups&) = delete;
  MpiGroups& operator=(const MpiGroups&) = delete;
  ~MpiGroups();

  // Both are collective over the group.
  CollectiveBody prepare(const mpi::Communicator& group, const Case& subject, Call call,
                         const CollectiveBuffers& buffers);
  std::function<void()> barrier(const mpi::Communicator& group);

 private:
  struct Known;
  std::unique_ptr<Known> known_;
};

/// A rank's NCCL communicators, which take seconds to make, by their members.
class NcclGroups {
 public:
  explicit NcclGroups(const Handover& handover) : reader_(handover) {}
  NcclGroups(const NcclGroups&) = delete;
  NcclGroups& operator=(const NcclGroups&) = delete;
  ~NcclGroups();

  /// Returns its version. Throws Unsupported.
  std::string load();
  /// Collective over the group; throws AgreedFailure. It takes this process's GPUs.
  void connect(const mpi::Communicator& group, const Case& subject,
               std::span<gpu::Device* const> devices);
  CollectiveBody prepare(const mpi::Communicator& group, const Case& subject, Call call,
                         const std::deque<CollectiveBuffers>& buffers);
  /// With all that this process has logged for the group.
  const fabric::NcclLog& log(const mpi::Communicator& group);

 private:
  struct Member {
    gpu::Nccl::Communicator communicator = nullptr;
    std::unique_ptr<gpu::Stream> stream;
  };
  struct Joined {
    std::vector<Member> members;
    fabric::NcclLog log;
  };

  fabric::NcclLogReader reader_;
  std::optional<gpu::Nccl> nccl_;
  std::map<std::vector<int>, Joined> groups_;
};

}  // namespace gpupath::engine

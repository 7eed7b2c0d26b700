#include "engine/collective/libraries.hpp"
#include "fabric/nccl/settings.hpp"
#include "mpi/agreement.hpp"

namespace gpupath::engine {
namespace {

std::function<void()> nccl_call(const gpu::Nccl& nccl, void* group, void* stream,
                                const Case& subject, Call call, const CollectiveBuffers& buffers) {
  auto* const in = static_cast<std::byte*>(buffers.input().address);
  auto* const out = static_cast<std::byte*>(buffers.output().address);
  const auto whole = whole_of(subject).count;
  const auto share = share_of(subject, 0).count;
  const int root = static_cast<int>(root_of(subject));
  const int type = gpu::Nccl::code_of(data_type_of(subject));
  const int op = gpu::Nccl::code_of(choice<Operation>(subject.parameters, "operation"));
  switch (call) {
    case Call::allreduce:
      return [=, &nccl] { nccl.allreduce(in, out, whole, type, op, group, stream); };
    case Call::allgather:
      return [=, &nccl] { nccl.allgather(in, out, share, type, group, stream); };
    case Call::reduce_scatter:
      return [=, &nccl] { nccl.reduce_scatter(in, out, share, type, op, group, stream); };
    case Call::broadcast:
      return [=, &nccl] { nccl.broadcast(in, out, whole, type, root, group, stream); };
    case Call::reduce:
      return [=, &nccl] { nccl.reduce(in, out, whole, type, op, root, group, stream); };
    case Call::barrier: return [=, &nccl] { nccl.allreduce(in, out, 1, type, op, group, stream); };
    case Call::alltoall: break;
  }
  return [=, &nccl, ranks = subject.collective()->ranks,
          step = share * size_of(data_type_of(subject))] {
    nccl.group_start();
    for (std::size_t peer = 0; peer < ranks; ++peer) {
      nccl.send(in + peer * step, share, type, static_cast<int>(peer), group, stream);
      nccl.receive(out + peer * step, share, type, static_cast<int>(peer), group, stream);
    }
    nccl.group_end();
  };
}

}  // namespace

// Not ncclCommDestroy, which may wait for ranks that are busy destroying another communicator.
NcclGroups::~NcclGroups() {
  for (const auto& entry : groups_) {
    for (const auto& member : entry.second.members) nccl_->abort.attempt(member.communicator);
  }
}

std::string NcclGroups::load() {
  if (!nccl_) nccl_.emplace(fabric::nccl_candidates(process_environment()));
  return nccl_->version();
}

void NcclGroups::connect(const mpi::Communicator& group, const Case& subject,
                         std::span<gpu::Device* const> devices) {
  if (groups_.contains(group.members())) return;
  Joined joined{std::vector<Member>(devices.size()), {}};
  gpu::Nccl::UniqueId id{};
  mpi::agree(group, [&] {
    for (std::size_t i = 0; i < devices.size(); ++i)
      joined.members[i].stream = devices[i]->make_stream();
    if (group.rank() == 0) nccl_->get_unique_id(&id);
  });
  id = group.broadcast(id);
  try {
    mpi::agree(group, [&] {
      nccl_->group_start();
      for (std::size_t i = 0; i < devices.size(); ++i) {
        devices[i]->make_current();
        nccl_->init_rank(&joined.members[i].communicator,
                         static_cast<int>(subject.collective()->ranks), id,
                         group.rank() * static_cast<int>(devices.size()) + static_cast<int>(i));
      }
      nccl_->group_end();
    });
  } catch (const mpi::AgreedFailure&) {
    reader_.read_into(joined.log);  // Its warnings say why.
    throw;
  }
  groups_.emplace(group.members(), std::move(joined));
}

CollectiveBody NcclGroups::prepare(const mpi::Communicator& group, const Case& subject, Call call,
                                   const std::deque<CollectiveBuffers>& buffers) {
  const auto& members = groups_.at(group.members()).members;
  std::vector<std::function<void()>> calls;
  calls.reserve(members.size());
  for (std::size_t i = 0; i < members.size(); ++i)
    calls.push_back(nccl_call(*nccl_, members[i].communicator, members[i].stream->handle(), subject,
                              call, buffers[i]));
  const auto all = [calls, &nccl = *nccl_] {
    nccl.group_start();
    for (const auto& each : calls) each();
    nccl.group_end();
  };
  return {.call = calls.size() == 1 ? calls.front() : all, .wait = [&members] {
            for (const auto& member : members) member.stream->synchronize();
          }};
}

const fabric::NcclLog& NcclGroups::log(const mpi::Communicator& group) {
  auto& log = groups_.at(group.members()).log;
  reader_.read_into(log);
  return log;
}

}  // namespace gpupath::engine

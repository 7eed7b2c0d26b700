#include "engine/messages/link_end.hpp"

#include <span>

namespace gpupath::engine {
namespace {

/// Two ranks may have a link each way, so that data and acknowledgements overtake each other.
int tag_of(MessageStep::Payload payload) {
  return payload == MessageStep::Payload::acknowledgement ? 101 : 100;
}

int length_of(View data) {
  return static_cast<int>(data.size.count);
}

}  // namespace

LinkEnd::LinkEnd(const mpi::Communicator& group, const Case& subject, const Exchange& exchange,
                 Link link, MessageBuffers& buffers, BytesMoved& moved)
    : peer_(group.world_rank(link.from == buffers.role() ? link.to : link.from)),
      sleeps_(sleeps(subject)),
      moved_(moved) {
  using enum MessageStep::Payload;
  const bool is_sender = link.from == buffers.role();
  const auto memory = memory_at(*subject.messages(), link, buffers.role());
  for (const auto [payload, direction] : exchange.steps) {
    const auto in_flight = payload == window ? window_of(subject) : Window{1};
    const auto fill = [&, payload = payload](std::vector<View>& views, const auto& allocate) {
      // In the memory of the data, as OSU has it. Beside other links it must be quick instead.
      if (payload == acknowledgement)
        views = {buffers.scratch(subject.messages()->links.empty() ? memory : MemoryKind::host,
                                 Bytes{1})};
      while (views.size() < in_flight.messages)
        views.push_back(views.size() < in_flight.buffers ? allocate(views.size())
                                                         : View(views.front()));
    };
    auto& step = steps_.emplace_back(Step{payload});
    const auto outward = is_sender ? MessageStep::Direction::forward : MessageStep::Direction::back;
    const bool both = direction == MessageStep::Direction::both;
    if (both || direction == outward)
      fill(step.sends, [&](std::size_t number) { return buffers.source(memory, number); });
    if (both || direction != outward)
      fill(step.receives, [&](std::size_t /*number*/) {
        return buffers.destination(memory, is_sender ? link.to : link.from);
      });
    requests_.resize(std::max(requests_.size(), step.sends.size() + step.receives.size()));
  }
}

int LinkEnd::post(std::size_t step, unsigned messages, bool last, MPI_Request* requests) {
  const auto& [payload, sends, receives] = steps_[step];
  const int tag = tag_of(payload);
  const bool counts = payload != MessageStep::Payload::acknowledgement;
  const auto first = [&](const std::vector<View>& views, Bytes& total) {
    const auto some = std::span(views).first(std::min<std::size_t>(views.size(), messages));
    if (counts && !some.empty()) total.count += some.size() * some.front().size.count;
    return some;
  };
  auto* request = requests;
  for (const auto& data : first(receives, moved_.received))
    mpi::check(
        MPI_Irecv(data.address, length_of(data), MPI_CHAR, peer_, tag, MPI_COMM_WORLD, request++),
        "MPI_Irecv");
  const bool empty = last && !counts;
  for (const auto& data : first(sends, moved_.sent))
    mpi::check(MPI_Isend(data.address, empty ? 0 : length_of(data), MPI_CHAR, peer_, tag,
                         MPI_COMM_WORLD, request++),
               "MPI_Isend");
  return static_cast<int>(request - requests);
}

void LinkEnd::wait_for(int count) {
  if (!sleeps_)
    return mpi::check(MPI_Waitall(count, requests_.data(), MPI_STATUSES_IGNORE), "MPI_Waitall");
  sleeping_wait_.until([&] {
    int done = 0;
    mpi::check(MPI_Testall(count, requests_.data(), &done, MPI_STATUSES_IGNORE), "MPI_Testall");
    return done != 0;
  });
}

void LinkEnd::operate(unsigned messages) {
  for (std::size_t index = 0; index < steps_.size(); ++index) {
    const auto& step = steps_[index];
    if (step.payload == MessageStep::Payload::window || sleeps_) {
      wait_for(post(index, messages, false, requests_.data()));
      continue;
    }
    const int tag = tag_of(step.payload);
    const bool sends = !step.sends.empty();
    const auto data = sends ? step.sends.front() : step.receives.front();
    if (step.payload == MessageStep::Payload::message)
      (sends ? moved_.sent : moved_.received).count += data.size.count;
    mpi::check(sends ? MPI_Send(data.address, length_of(data), MPI_CHAR, peer_, tag, MPI_COMM_WORLD)
                     : MPI_Recv(data.address, length_of(data), MPI_CHAR, peer_, tag, MPI_COMM_WORLD,
                                MPI_STATUS_IGNORE),
               sends ? "MPI_Send" : "MPI_Recv");
  }
}

}  // namespace gpupath::engine

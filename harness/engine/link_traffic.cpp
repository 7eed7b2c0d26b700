#include "engine/link_traffic.hpp"

#include <algorithm>

namespace gpupath::engine {
namespace {

constexpr int data_tag = 100;
constexpr int acknowledgement_tag = 101;

}  // namespace

LinkTraffic::LinkTraffic(const mpi::Communicator& group, const Case& subject, const Stream& stream,
                         CaseResources& resources, Seconds mark_gap)
    : group_(group),
      subject_(subject),
      sleeps_(choice<Wait>(subject.parameters, "wait") == Wait::sleep) {
  const auto& pair = *subject.pair;
  std::vector<View> sources;
  for (const auto link : pair.links) {
    if (link.from == resources.role()) {
      while (sources.size() < stream.buffers)
        sources.push_back(resources.source(pair.memory.sender));
      ends_.push_back({link, true, sources});
    } else if (link.to == resources.role()) {
      auto& end = ends_.emplace_back(End{link, false, {}, FlowLog(mark_gap, 1)});
      while (end.buffers.size() < stream.buffers)
        end.buffers.push_back(resources.destination(pair.memory.receiver, link.from));
    }
  }
}

void LinkTraffic::start_window(std::size_t index) {
  auto& end = ends_[index];
  auto* const requests = &requests_[index * (messages_ + 1)];
  const auto peer = group_.world_rank(end.sends ? end.link.to : end.link.from);
  const auto count = static_cast<int>(subject_.size.count);
  for (unsigned i = 0; i < messages_; ++i) {
    auto* const data = end.buffers[i % end.buffers.size()].address;
    mpi::check(end.sends
                   ? MPI_Isend(data, count, MPI_CHAR, peer, data_tag, MPI_COMM_WORLD, &requests[i])
                   : MPI_Irecv(data, count, MPI_CHAR, peer, data_tag, MPI_COMM_WORLD, &requests[i]),
               "MPI_Isend or MPI_Irecv");
  }
  if (end.sends)
    mpi::check(MPI_Irecv(&end.more, 1, MPI_CHAR, peer, acknowledgement_tag, MPI_COMM_WORLD,
                         &requests[messages_]),
               "MPI_Irecv");
  end.pending = messages_ + (end.sends ? 1 : 0);
  (end.sends ? sent : received).count += subject_.size.count * messages_;
}

void LinkTraffic::finish_window(std::size_t index) {
  auto& end = ends_[index];
  if (!end.sends) {
    // The first window is warm-up: other links may not have started.
    if (recording_) (*end.log.*(end.windows == 0 ? &FlowLog::begin : &FlowLog::add))(Clock::now());
    ++end.windows;
    end.more = stopping_ ? 0 : 1;
  }
  const char more = end.more;
  if (more != 0) {
    start_window(index);
  } else {
    --running_;
  }
  if (!end.sends)
    mpi::check(MPI_Send(&more, 1, MPI_CHAR, group_.world_rank(end.link.from), acknowledgement_tag,
                        MPI_COMM_WORLD),
               "MPI_Send");
}

void LinkTraffic::drive(unsigned messages, const std::function<void()>& poll) {
  messages_ = messages;
  requests_.assign(ends_.size() * (messages + 1), MPI_REQUEST_NULL);
  std::vector<int> finished(requests_.size());
  running_ = ends_.size();
  for (std::size_t index = 0; index < ends_.size(); ++index) {
    ends_[index].windows = 0;
    start_window(index);
  }
  int count = 0;
  const auto test = [&] {
    poll();
    mpi::check(MPI_Testsome(static_cast<int>(requests_.size()), requests_.data(), &count,
                            finished.data(), MPI_STATUSES_IGNORE),
               "MPI_Testsome");
    return count > 0;
  };
  while (running_ > 0) {
    if (sleeps_) {
      dozer_.until(test);
    } else if (!test()) {
      continue;
    }
    for (const int request : std::span(finished).first(static_cast<std::size_t>(count))) {
      const auto index = static_cast<std::size_t>(request) / (messages + 1);
      if (--ends_[index].pending == 0) finish_window(index);
    }
  }
}

void LinkTraffic::run_once(unsigned messages) {
  recording_ = false;
  stopping_ = true;
  drive(messages, [] {});
  group_.barrier();
}

std::vector<Timeline> LinkTraffic::run_for(unsigned messages, Seconds time) {
  constexpr unsigned fewest_windows = 4;
  recording_ = true;
  stopping_ = false;
  // Ranks leave a barrier within a few latencies of each other, which aligns their clocks.
  group_.barrier();
  const auto zero = Clock::now();
  const auto deadline = after(time);

  std::function<bool()> all_have_enough;
  const auto poll = [&] {
    if (all_have_enough) {
      stopping_ = stopping_ || all_have_enough();
    } else if (Clock::now() >= deadline && std::ranges::all_of(ends_, [](const End& end) {
                 return end.sends || end.windows >= fewest_windows;
               })) {
      all_have_enough = group_.begin_barrier();
    }
  };
  drive(messages, poll);
  // A sender can be told to stop before it learns of that itself.
  while (!stopping_) poll();

  std::vector<Timeline> timelines;
  for (const auto& end : ends_) {
    if (end.sends) continue;
    for (auto& mark : timelines.emplace_back(end.log->timeline()))
      mark.time -= zero.time_since_epoch();
  }
  return timelines;
}

std::vector<FlowTiming> LinkTraffic::incoming() const {
  std::vector<FlowTiming> flows;
  for (const auto& end : ends_) {
    if (!end.sends)
      flows.push_back({name_of(subject_, end.link), end.link.from, 0, end.log->histogram()});
  }
  return flows;
}

}  // namespace gpupath::engine

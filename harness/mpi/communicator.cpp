#include "mpi/communicator.hpp"

#include <algorithm>
#include <numeric>
#include <thread>
#include <utility>

#include "model/control_tree.hpp"

namespace gpupath::mpi {
namespace {

constexpr int control_tag = 1;

void send(const void* bytes, std::size_t size, int peer) {
  check(MPI_Send(bytes, static_cast<int>(size), MPI_BYTE, peer, control_tag, MPI_COMM_WORLD),
        "MPI_Send");
}

bool has_message(int peer) {
  int arrived = 0;
  check(MPI_Iprobe(peer, control_tag, MPI_COMM_WORLD, &arrived, MPI_STATUS_IGNORE), "MPI_Iprobe");
  return arrived != 0;
}

bool is_complete(MPI_Request& request) {
  int done = 0;
  check(MPI_Test(&request, &done, MPI_STATUS_IGNORE), "MPI_Test");
  return done != 0;
}

MPI_Request post_receive(void* bytes, std::size_t size, int peer) {
  MPI_Request request = MPI_REQUEST_NULL;
  check(MPI_Irecv(bytes, static_cast<int>(size), MPI_BYTE, peer, control_tag, MPI_COMM_WORLD,
                  &request),
        "MPI_Irecv");
  return request;
}

void receive(void* bytes, std::size_t size, int peer, Waiting waiting = Waiting::poll) {
  using namespace std::chrono_literals;
  auto request = post_receive(bytes, size, peer);
  if (waiting == Waiting::poll) return check(MPI_Wait(&request, MPI_STATUS_IGNORE), "MPI_Wait");
  for (const auto start = Clock::now(); !is_complete(request);) {
    // Polls at first, so that a barrier which all have reached costs no sleep.
    const auto waited = Clock::now() - start;
    if (waited > 200us) std::this_thread::sleep_for(std::min<Clock::duration>(waited / 8, 4ms));
  }
}

struct TextHeader {
  std::size_t member;
  std::size_t length;
};

}  // namespace

Communicator Communicator::world(WorldLayout layout) {
  int rank = 0;
  int size = 0;
  check(MPI_Comm_rank(MPI_COMM_WORLD, &rank), "MPI_Comm_rank");
  check(MPI_Comm_size(MPI_COMM_WORLD, &size), "MPI_Comm_size");
  std::vector<int> members(static_cast<std::size_t>(size));
  std::iota(members.begin(), members.end(), 0);
  if (layout.hosts.size() != members.size()) layout = {{members.begin(), members.end()}, {}};
  return {std::make_shared<const WorldLayout>(std::move(layout)), std::move(members), rank};
}

Communicator::Communicator(std::shared_ptr<const WorldLayout> layout, std::vector<int> members,
                           int rank)
    : layout_(std::move(layout)), members_(std::move(members)), rank_(rank) {
  std::vector<std::size_t> hosts;
  hosts.reserve(members_.size());
  for (const int member : members_)
    hosts.push_back(layout_->hosts.at(static_cast<std::size_t>(member)));
  const auto parents = control_tree(hosts, layout_->unreachable);
  const auto own = static_cast<std::size_t>(rank);
  if (rank > 0) parent_ = members_[parents[own]];
  for (std::size_t member = 1; member < parents.size(); ++member) {
    if (parents[member] == own) children_.push_back(members_[member]);
  }
}

bool Communicator::shares_host_with(int world_rank) const {
  const auto host_of = [&](int rank) { return layout_->hosts.at(static_cast<std::size_t>(rank)); };
  return host_of(world_rank) == host_of(members_[static_cast<std::size_t>(rank_)]);
}

std::vector<int> Communicator::neighbours() const {
  auto all = children_;
  if (parent_) all.push_back(*parent_);
  return all;
}

std::optional<Communicator> Communicator::subgroup(const std::vector<int>& members) const {
  const auto own = std::ranges::find(members, members_[static_cast<std::size_t>(rank_)]);
  if (own == members.end()) return std::nullopt;
  return Communicator(layout_, members, static_cast<int>(own - members.begin()));
}

void Communicator::pass_down(void* bytes, std::size_t size, Waiting waiting) const {
  if (parent_) receive(bytes, size, *parent_, waiting);
  for (const int child : children_) send(bytes, size, child);
}

int Communicator::minimum(int value, Waiting waiting) const {
  for (const int child : children_) {
    int theirs = 0;
    receive(&theirs, sizeof theirs, child, waiting);
    value = std::min(value, theirs);
  }
  if (parent_) send(&value, sizeof value, *parent_);
  pass_down(&value, sizeof value, waiting);
  return value;
}

void Communicator::keep_longest(std::span<Seconds> times) const {
  std::vector<Seconds> theirs(times.size());
  for (const int child : children_) {
    receive(theirs.data(), times.size_bytes(), child);
    std::ranges::transform(times, theirs, times.begin(), std::ranges::max);
  }
  if (parent_) send(times.data(), times.size_bytes(), *parent_);
}

std::function<bool()> Communicator::begin_barrier() const {
  return [this, awaited = children_, reported = false]() mutable {
    for (; !awaited.empty() && has_message(awaited.back()); awaited.pop_back())
      receive(nullptr, 0, awaited.back());
    if (!awaited.empty()) return false;
    if (parent_ && !std::exchange(reported, true)) send(nullptr, 0, *parent_);
    if (parent_ && !has_message(*parent_)) return false;
    pass_down(nullptr, 0, Waiting::poll);
    return true;
  };
}

std::string Communicator::broadcast_text(std::string text) const {
  text.resize(broadcast(text.size()));
  pass_down(text.data(), text.size(), Waiting::poll);
  return text;
}

std::vector<std::string> Communicator::gather_text(const std::string& text) const {
  TextHeader header{static_cast<std::size_t>(rank_), text.size()};
  auto bytes = std::string(reinterpret_cast<const char*>(&header), sizeof header) + text;
  for (const int child : children_) {
    std::size_t length = 0;
    receive(&length, sizeof length, child);
    bytes.resize(bytes.size() + length);
    receive(bytes.data() + bytes.size() - length, length, child);
  }
  if (parent_) {
    const auto length = bytes.size();
    send(&length, sizeof length, *parent_);
    send(bytes.data(), length, *parent_);
    return {};
  }
  std::vector<std::string> texts(members_.size());
  for (std::size_t at = 0; at < bytes.size(); at += sizeof header + header.length) {
    std::memcpy(&header, &bytes[at], sizeof header);
    texts.at(header.member) = bytes.substr(at + sizeof header, header.length);
  }
  return texts;
}

}  // namespace gpupath::mpi

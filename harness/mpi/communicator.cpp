#include "mpi/communicator.hpp"

#include <algorithm>
#include <numeric>
#include <thread>

#include "core/units.hpp"

namespace gpupath::mpi {

Communicator::~Communicator() {
  if (handle_ != MPI_COMM_WORLD) MPI_Comm_free(&handle_);
}

int Communicator::rank() const {
  int rank = 0;
  check(MPI_Comm_rank(handle_, &rank), "MPI_Comm_rank");
  return rank;
}

int Communicator::size() const {
  int size = 0;
  check(MPI_Comm_size(handle_, &size), "MPI_Comm_size");
  return size;
}

std::optional<Communicator> Communicator::subgroup(const std::vector<int>& members) const {
  const auto mine = std::ranges::find(members, rank());
  const int colour = mine != members.end() ? members.front() : MPI_UNDEFINED;
  MPI_Comm group = MPI_COMM_NULL;
  check(MPI_Comm_split(handle_, colour, static_cast<int>(mine - members.begin()), &group),
        "MPI_Comm_split");
  if (group == MPI_COMM_NULL) return std::nullopt;
  return Communicator(group);
}

void Communicator::barrier() const {
  check(MPI_Barrier(handle_), "MPI_Barrier");
}

void Communicator::idle_barrier() const {
  using namespace std::chrono_literals;
  MPI_Request request = MPI_REQUEST_NULL;
  check(MPI_Ibarrier(handle_, &request), "MPI_Ibarrier");
  const auto start = Clock::now();
  for (int done = 0; done == 0;) {
    check(MPI_Test(&request, &done, MPI_STATUS_IGNORE), "MPI_Test");
    // Polls at first, so that a barrier which all have reached costs no sleep.
    const auto waited = Clock::now() - start;
    if (done == 0 && waited > 200us) {
      std::this_thread::sleep_for(std::min<Clock::duration>(waited / 8, 4ms));
    }
  }
}

int Communicator::minimum(int value) const {
  check(MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MIN, handle_), "MPI_Allreduce");
  return value;
}

std::string Communicator::broadcast_text(std::string text, int root) const {
  auto length = static_cast<int>(text.size());
  check(MPI_Bcast(&length, 1, MPI_INT, root, handle_), "MPI_Bcast");
  text.resize(static_cast<std::size_t>(length));
  check(MPI_Bcast(text.data(), length, MPI_CHAR, root, handle_), "MPI_Bcast");
  return text;
}

std::vector<std::string> Communicator::gather_text(const std::string& text) const {
  const auto length = static_cast<int>(text.size());
  std::vector<int> lengths(rank() == 0 ? static_cast<std::size_t>(size()) : 0);
  check(MPI_Gather(&length, 1, MPI_INT, lengths.data(), 1, MPI_INT, 0, handle_), "MPI_Gather");

  std::vector<int> offsets(lengths.size());
  std::exclusive_scan(lengths.begin(), lengths.end(), offsets.begin(), 0);
  std::string joined(std::accumulate(lengths.begin(), lengths.end(), std::size_t{0}), '\0');
  check(MPI_Gatherv(text.data(), length, MPI_CHAR, joined.data(), lengths.data(), offsets.data(),
                    MPI_CHAR, 0, handle_),
        "MPI_Gatherv");

  std::vector<std::string> texts;
  for (std::size_t i = 0; i < lengths.size(); ++i) {
    texts.emplace_back(joined.data() + offsets[i], static_cast<std::size_t>(lengths[i]));
  }
  return texts;
}

}  // namespace gpupath::mpi

// The simulated driver's streams, events and copies. No byte moves until a copy's time has come
// and someone asks, so code that forgets to synchronize reads stale data.
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <deque>
#include <set>
#include <thread>
#include <utility>

#include "state.hpp"

struct CUstream_st {
  struct Copy {
    std::byte* to;
    const std::byte* from;
    std::size_t size;
    simulated::Clock::time_point ends;
    simulated::Fault fault;
  };

  CUcontext context = nullptr;
  std::deque<Copy> queue = {};
  std::size_t finished = 0;
  CUresult error = CUDA_SUCCESS;
};

struct CUevent_st {
  CUstream stream = nullptr;
  /// It has happened once the stream has finished this many copies.
  std::size_t position = 0;
};

namespace simulated {
namespace {

std::set<CUstream>& streams() {
  static auto* const all = new std::set<CUstream>;  // Outlives UCX's exit handlers.
  return *all;
}

CUstream or_default(CUstream stream) {
  static auto* const fallback = *streams().insert(new CUstream_st).first;
  return streams().contains(stream) ? stream : fallback;
}

void advance(CUstream_st& stream) {
  while (!stream.queue.empty() && stream.queue.front().ends <= Clock::now()) {
    const auto copy = stream.queue.front();
    stream.queue.pop_front();
    ++stream.finished;
    std::memcpy(copy.to, copy.from, copy.size);
    if (copy.fault == Fault::corrupt) {
      auto& victim = copy.to[copy.size / 2];
      victim = static_cast<std::byte>(std::to_integer<int>(victim) + 1);
    }
    if (copy.fault == Fault::fail) stream.error = CUDA_ERROR_ECC_UNCORRECTABLE;
    if (copy.fault == Fault::crash) (void)std::raise(SIGKILL);
    while (copy.fault == Fault::hang) ::pause();
  }
}

CUresult synchronize(CUstream stream) {
  auto held = lock();
  stream = or_default(stream);
  for (advance(*stream); !stream->queue.empty(); advance(*stream)) {
    const auto ends = stream->queue.front().ends;
    held.unlock();
    std::this_thread::sleep_until(ends);
    held.lock();
  }
  return std::exchange(stream->error, CUDA_SUCCESS);
}

/// One end of a copy.
struct End {
  std::byte* bytes;
  bool in_bounds = true;
  bool on_gpu = false;
  bool pageable = true;
};

End resolve(CUdeviceptr address, std::size_t size) {
  const auto* found = find_allocation(address);
  if (found == nullptr) return {reinterpret_cast<std::byte*>(address)};
  const auto offset = address - found->base;
  return {found->storage + offset, offset + size <= found->size, found->kind != Kind::pinned,
          false};
}

enum class Must { be_anywhere, be_on_gpu, be_on_host };

bool satisfies(const End& end, Must must) {
  return end.in_bounds && (must == Must::be_anywhere || end.on_gpu == (must == Must::be_on_gpu));
}

CUresult enqueue(CUdeviceptr to_address, Must to_must, CUdeviceptr from_address, Must from_must,
                 std::size_t size, CUstream stream) {
  auto held = lock();
  stream = or_default(stream);
  auto* context = stream->context != nullptr ? stream->context : current_context();
  if (context == nullptr || context->references == 0) return CUDA_ERROR_INVALID_CONTEXT;
  if (size == 0) return CUDA_SUCCESS;
  const auto to = resolve(to_address, size);
  const auto from = resolve(from_address, size);
  if (!satisfies(to, to_must) || !satisfies(from, from_must)) return CUDA_ERROR_INVALID_VALUE;

  const auto to_host = from.on_gpu ? Direction::d2h : Direction::h2h;
  const auto to_gpu = from.on_gpu ? Direction::d2d : Direction::h2d;
  const auto direction = to.on_gpu ? to_gpu : to_host;
  const int gpu = physical_gpu(context->ordinal);
  stream->queue.push_back({to.bytes, from.bytes, size, book_copy(gpu, direction, size),
                           fault_for(gpu, direction, size)});
  held.unlock();
  return to.pageable || from.pageable ? synchronize(stream) : CUDA_SUCCESS;
}

CUdeviceptr address_of(const void* pointer) {
  return reinterpret_cast<CUdeviceptr>(pointer);
}

}  // namespace

void finish_all_streams() {
  const auto held = lock();
  for (auto* stream : streams()) synchronize(stream);
}

}  // namespace simulated

using namespace simulated;

CUresult cuStreamCreate(CUstream* stream, unsigned /*flags*/) {
  const auto held = lock();
  if (current_context() == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
  *stream = *streams().insert(new CUstream_st{current_context()}).first;
  return CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream stream) {
  const auto held = lock();
  if (!streams().contains(stream)) return CUDA_ERROR_INVALID_HANDLE;
  synchronize(stream);
  streams().erase(stream);
  delete stream;
  return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream) {
  return synchronize(stream);
}

CUresult cuEventCreate(CUevent* event, unsigned /*flags*/) {
  if (current_context() == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
  *event = new CUevent_st;
  return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event) {
  delete event;
  return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  const auto held = lock();
  event->stream = or_default(stream);
  event->position = event->stream->finished + event->stream->queue.size();
  return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent event) {
  const auto held = lock();
  if (!streams().contains(event->stream)) return CUDA_SUCCESS;
  advance(*event->stream);
  return event->stream->finished >= event->position ? event->stream->error : CUDA_ERROR_NOT_READY;
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, std::size_t size, CUstream stream) {
  return enqueue(to, Must::be_anywhere, from, Must::be_anywhere, size, stream);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, std::size_t size, CUstream stream) {
  // UCX passes host memory here too, which unified addressing allows.
  return cuMemcpyAsync(to, from, size, stream);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, std::size_t size, CUstream stream) {
  return enqueue(to, Must::be_on_gpu, address_of(from), Must::be_on_host, size, stream);
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, std::size_t size, CUstream stream) {
  return enqueue(address_of(to), Must::be_on_host, from, Must::be_on_gpu, size, stream);
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, std::size_t size) {
  const auto result = cuMemcpyHtoDAsync(to, from, size, nullptr);
  return result != CUDA_SUCCESS ? result : synchronize(nullptr);
}

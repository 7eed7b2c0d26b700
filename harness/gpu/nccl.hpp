// NCCL, loaded at run time. Its few calls are declared here, so that a build needs no nccl.h.
#pragma once

#include <array>
#include <cstddef>
#include <string>

#include "base/text.hpp"
#include "model/collective.hpp"

namespace gpupath::gpu {

/// Each call throws CaseError if it fails.
class Nccl {
 public:
  using Communicator = void*;
  struct UniqueId {
    std::array<char, 128> bytes;
  };

  template <typename... Arguments>
  class Function {
   public:
    Function(const Nccl& library, const char* symbol)
        : library_(library),
          symbol_(symbol),
          pointer_(reinterpret_cast<int (*)(Arguments...)>(library.find(symbol))) {}
    void operator()(Arguments... arguments) const {
      if (const int result = pointer_(arguments...); result != 0)
        library_.throw_failure(symbol_, result);
    }
    /// For destructors.
    void attempt(Arguments... arguments) const noexcept { pointer_(arguments...); }

   private:
    const Nccl& library_;
    const char* symbol_;
    int (*pointer_)(Arguments...);
  };

  /// The first of `candidates` that loads. Throws Unsupported if none does, or it is before 2.7.
  explicit Nccl(const Words& candidates);
  Nccl(const Nccl&) = delete;
  Nccl& operator=(const Nccl&) = delete;

  /// "2.30.4".
  [[nodiscard]] std::string version() const;
  static int code_of(DataType type);
  static int code_of(Operation operation);

 private:
  [[nodiscard]] void* find(const char* symbol) const;
  [[noreturn]] void throw_failure(const char* symbol, int result) const;
  void* handle_;

 public:
  // After the buffers and the count come the type, any operation, any root or peer, the
  // communicator and the stream.
  Function<const void*, void*, std::size_t, int, int, Communicator, void*> allreduce{
      *this, "ncclAllReduce"};
  Function<const void*, void*, std::size_t, int, Communicator, void*> allgather{*this,
                                                                                "ncclAllGather"};
  Function<const void*, void*, std::size_t, int, int, Communicator, void*> reduce_scatter{
      *this, "ncclReduceScatter"};
  Function<const void*, void*, std::size_t, int, int, Communicator, void*> broadcast{
      *this, "ncclBroadcast"};
  Function<const void*, void*, std::size_t, int, int, int, Communicator, void*> reduce{
      *this, "ncclReduce"};
  Function<const void*, std::size_t, int, int, Communicator, void*> send{*this, "ncclSend"};
  Function<void*, std::size_t, int, int, Communicator, void*> receive{*this, "ncclRecv"};

  Function<int*> get_version{*this, "ncclGetVersion"};
  Function<UniqueId*> get_unique_id{*this, "ncclGetUniqueId"};
  Function<Communicator*, int, UniqueId, int> init_rank{*this, "ncclCommInitRank"};
  Function<Communicator> abort{*this, "ncclCommAbort"};
  Function<> group_start{*this, "ncclGroupStart"};
  Function<> group_end{*this, "ncclGroupEnd"};
};

}  // namespace gpupath::gpu

#include "mpi/agreement.hpp"

#include <limits>

namespace gpupath::mpi {

void agree(const Communicator& group, const std::function<void()>& step, Waiting waiting) {
  using Kind = AgreedFailure::Kind;
  constexpr int fine = std::numeric_limits<int>::max();
  const int size = group.size();
  int verdict = fine;
  std::string message;
  const auto note = [&](Kind kind, const std::exception& error) {
    verdict = static_cast<int>(kind) * size + group.rank();
    message = error.what();
  };
  try {
    step();
  } catch (const InputError& error) {
    note(Kind::bad_input, error);
  } catch (const Unsupported& error) {
    note(Kind::unsupported, error);
  } catch (const std::exception& error) {
    note(Kind::failure, error);
  }
  verdict = group.minimum(verdict, waiting);
  if (verdict == fine) return;
  const int culprit = verdict % size;
  const auto messages = group.gather_text(group.rank() == culprit ? message : "");
  throw AgreedFailure(static_cast<Kind>(verdict / size), group.broadcast_text(join(messages, "")),
                      culprit);
}

}  // namespace gpupath::mpi

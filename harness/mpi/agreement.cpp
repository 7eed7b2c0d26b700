#include "mpi/agreement.hpp"

#include <limits>

#include "model/reason.hpp"

namespace gpupath::mpi {

void agree(const Communicator& group, const std::function<void()>& step, Waiting waiting) {
  using Kind = AgreedFailure::Kind;
  constexpr int fine = std::numeric_limits<int>::max();
  const int size = group.size();
  int verdict = fine;
  std::string message;
  constexpr std::array gravest_first{Kind::bad_input, Kind::failure, Kind::unsupported};
  const auto note = [&](Kind kind, const std::exception& error) {
    verdict =
        static_cast<int>(std::ranges::find(gravest_first, kind) - gravest_first.begin()) * size +
        group.rank();
    message = name_of(cause_of(error)) + " " + error.what();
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
  message = group.broadcast_text(join(messages, ""));
  const auto blank = message.find(' ');
  throw AgreedFailure(gravest_first.at(static_cast<std::size_t>(verdict / size)),
                      message.substr(blank + 1), culprit,
                      parse_name<Cause>("cause", message.substr(0, blank)));
}

}  // namespace gpupath::mpi

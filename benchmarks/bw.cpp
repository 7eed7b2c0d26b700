// One-way bandwidth by osu_bw's method: a window of non-blocking sends, then an acknowledgement.
#include "benchmarks/message_window.hpp"

namespace gpupath::benchmarks {
namespace {

engine::Body prepare(engine::Workbench& bench) {
  const MessageWindow messages(bench.subject());
  const auto memory = bench.subject().pair->memory_of(bench.role());
  auto& peer = bench.peer();
  // In the same kind of memory as the data, as OSU has it.
  const auto acknowledgement = bench.scratch(memory, Bytes{1});

  if (bench.role() == 0) {
    const auto data = messages.views([&] { return bench.source(memory); });
    const auto send = [=, &peer](unsigned count) {
      for (unsigned i = 0; i < count; ++i) peer.post_send(data[i]);
      peer.wait_all();
      peer.receive(acknowledgement);
    };
    return {.operate = send, .window = messages.window()};
  }
  const auto data = messages.views([&] { return bench.destination(memory, 0); });
  const auto receive = [=, &peer](unsigned count) {
    for (unsigned i = 0; i < count; ++i) peer.post_receive(data[i]);
    peer.wait_all();
    peer.send(acknowledgement);
  };
  return {.operate = receive, .window = messages.window()};
}

Demand demand(const Case& subject, std::size_t role) {
  return MessageWindow(subject).demand(subject.pair->memory_of(role), subject.size);
}

}  // namespace

engine::Benchmark bw() {
  return {{.name = "bw",
           .axes = MessageWindow::axes(),
           .variant = osu_variant<Metric::bandwidth>,
           .demand = demand},
          prepare};
}

}  // namespace gpupath::benchmarks

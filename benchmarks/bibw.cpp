// Two-way bandwidth by osu_bibw's method: both ranks send and receive a window at once.
#include "benchmarks/message_window.hpp"

namespace gpupath::benchmarks {
namespace {

engine::Body prepare(engine::Workbench& bench) {
  const MessageWindow messages(bench.subject());
  const auto memory = bench.subject().pair->memory_of(bench.role());
  auto& peer = bench.peer();
  const auto outgoing = messages.views([&] { return bench.source(memory); });
  const auto incoming = messages.views([&] { return bench.destination(memory, 1 - bench.role()); });

  const auto exchange = [=, &peer](unsigned count) {
    peer.post_receives({incoming.data(), count});
    peer.post_sends({outgoing.data(), count});
    peer.wait_all();
  };
  return {.operate = exchange, .window = messages.window(), .directions = 2};
}

Demand demand(const Case& subject, std::size_t role) {
  return MessageWindow(subject).demand(subject.pair->memory_of(role), subject.size * 2);
}

}  // namespace

engine::Benchmark bibw() {
  return {{.name = "bibw",
           .axes = MessageWindow::axes(),
           .variant = osu_variant<Metric::bandwidth>,
           .demand = demand,
           .exchange = {.two_way = true}},
          prepare};
}

}  // namespace gpupath::benchmarks

// One-way bandwidth by osu_bw's method: a window of non-blocking sends, then an acknowledgement.
#include <algorithm>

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
      peer.post_sends({data.data(), count});
      peer.wait_all();
      peer.receive(acknowledgement);
    };
    return {.operate = send, .window = messages.window()};
  }
  const auto data = messages.views([&] { return bench.destination(memory, 0); });
  const auto receive = [=, &peer](unsigned count) {
    peer.post_receives({data.data(), count});
    peer.wait_all();
    peer.send(acknowledgement);
  };
  return {.operate = receive, .window = messages.window()};
}

Demand demand(const Case& subject, std::size_t role) {
  const Link only;
  const auto links = subject.pair->links.empty() ? std::span(&only, 1)
                                                 : std::span<const Link>(subject.pair->links);
  const auto& memory = subject.pair->memory;
  const MessageWindow messages(subject);
  const auto outgoing = static_cast<std::uint64_t>(std::ranges::count(links, role, &Link::from));
  const auto incoming = static_cast<std::uint64_t>(std::ranges::count(links, role, &Link::to));
  const auto out = messages.demand(memory.sender, outgoing > 0 ? subject.size : Bytes{});
  const auto in = messages.demand(memory.receiver, subject.size * incoming);

  return {out.host + in.host, out.device + in.device, out.operation * outgoing + in.operation};
}

engine::Stream stream(const Case& subject) {
  const MessageWindow messages(subject);
  return {messages.window(), messages.buffer_count()};
}

}  // namespace

engine::Benchmark bw() {
  return {{.name = "bw",
           .axes = MessageWindow::axes(),
           .variant = osu_variant<Metric::bandwidth>,
           .demand = demand,
           .exchange = {.concurrent = true}},
          prepare,
          nullptr,
          stream};
}

}  // namespace gpupath::benchmarks

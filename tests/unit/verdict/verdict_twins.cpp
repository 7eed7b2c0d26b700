#include "twins.hpp"

namespace gpupath {
namespace {

const std::string all_pairs = "benchmark: bw, pattern: all-pairs";

bool involves(const Case& subject, const std::string& host) {
  return std::ranges::count(hosts_of(subject), host) > 0;
}

/// Each healthy twin is another fault, or a slowness that goes away when the pair is alone.
std::vector<Twin> speed_twins() {
  const auto at = [](bool slow) { return slow ? 5.0 : 12.0; };
  const auto one_link = [](const Case& each) { return involves(each, "a") && involves(each, "c"); };
  return {
      {"slow-host", "problem, c: drain c",
       [=](TestCluster& it, bool sick) {
         it.measure(all_pairs, [&](const Case& each) {
           return at(sick ? involves(each, "c") : one_link(each));
         });
       },
       5},
      {"slow-host", "problem, c: drain c",
       [=](TestCluster& it, bool sick) {
         it.measure(all_pairs, [&](const Case& each) {
           return at(involves(each, "c") && (sick || !is_retest(each)));
         });
       },
       5},
      {"slow-in-company", "warning, c: doubt c",
       [=](TestCluster& it, bool sick) {
         it.measure(all_pairs,
                    [&](const Case& each) { return at(involves(each, "c") && !is_retest(each)); });
         // The twin keeps one partner's retests, which clear the host.
         std::erase_if(it.run.measurements, [&](const Measurement& each) {
           return is_retest(each.subject) && (sick || !one_link(each.subject));
         });
       },
       6},
      {"slow-link", "problem, a->c, c->a: link",
       [=](TestCluster& it, bool sick) {
         it.measure(all_pairs, [&](const Case& each) {
           return at(sick ? one_link(each) : involves(each, "c"));
         });
       },
       5},
      {"slow-switch", "problem, switch leaf0: switch",
       [=](TestCluster& it, bool sick) {
         for (std::size_t host = 0; host < 6; ++host)
           it.node(host).leaf_switch = "leaf" + std::to_string(host / 2);
         it.measure(all_pairs, [&](const Case& each) {
           return at(sick ? involves(each, "a") != involves(each, "b") : involves(each, "a"));
         });
       },
       6},
  };
}

/// All pairs on one rail at full speed, with a change to those that `is_bad` picks.
void change_pairs(TestCluster& cluster, const std::string& settings,
                  const std::function<bool(const Case&)>& is_bad,
                  const std::function<void(Measurement&)>& change) {
  const auto test = all_pairs + ", ranks: 1" + settings;
  for (auto& each : cluster.measure(test, 12)) {
    if (is_bad(each.subject)) change(each);
  }
}

auto from_c(bool sick) {
  return [=](const Case& each) { return sick && each.participants[0].host == "c"; };
}

std::vector<Twin> failure_twins() {
  const auto failing = [](Cause cause) {
    return [=](Measurement& it) { fail(it, Status::failed, "any text", cause); };
  };
  return {
      {"broken-link", "a->c, c->a: link",
       [=](TestCluster& it, bool sick) {
         change_pairs(
             it, "",
             [&](const Case& each) {
               return involves(each, "c") && (!sick || involves(each, "a"));
             },
             failing(Cause::unreachable));
       },
       5},
      {"failed-case", ": drain c",
       [=](TestCluster& it, bool sick) {
         change_pairs(it, "", from_c(sick), failing(Cause::crashed));
       },
       5},
      {"wrong-data", ": drain c",
       [=](TestCluster& it, bool sick) {
         change_pairs(it, "", from_c(true), failing(sick ? Cause::corrupt_data : Cause::hung));
       },
       5},
      {"wrong-path", ": drain c",
       [](TestCluster& it, bool sick) {
         change_pairs(it, ", memory: D-D, expect: {path: gdr}", from_c(sick),
                      [](Measurement& each) { each.paths[0].sender = Path::staged; });
       },
       5},
      {"new-errors", ": doubt a,c",
       [](TestCluster& it, bool sick) {
         change_pairs(
             it, ", expect: {no_new_errors: true}", [](const Case& /*each*/) { return true; },
             [&](Measurement& each) {
               each.placements[0].counters["mlx5_0:1"] = {
                   {Counter::drops, sick && hosts_of(each.subject) == Words{"c", "a"} ? 3 : 0}};
             });
       },
       5},
      {"link-errors", "mlx5_0:1: doubt c",
       [](TestCluster& it, bool sick) {
         change_pairs(it, "", from_c(true), [&](Measurement& each) {
           each.placements[0].counters["mlx5_0:1"] = {{Counter::link_downs, sick ? 1 : 0}};
         });
       },
       5},
      {"stuck-gpu", ": drain b",
       [](TestCluster& it, bool sick) {
         auto& last =
             it.measure("benchmark: memcpy, direction: h2d, size: 64MiB, gpus: each", 26).back();
         fail(last, Status::failed, "any text", sick ? Cause::gpu_left_out : Cause::curve_left_out);
         last.reason.host = "b";
       }},
      {"slow-rail", ": doubt a,b",
       [](TestCluster& it, bool sick) {
         auto nodes = it.run.info.cluster.nodes;
         for (auto& node : nodes) node.gpus.push_back(two_socket().gpus[1]);
         it = TestCluster(nodes);
         it.measure(
             "benchmark: allreduce, library: nccl, group: rail, size: 1GiB",
             [&](const Case& each) { return sick && each.participants[0].gpu == 1U ? 6 : 11; });
       }},
      {"no-answer", ": drain z",
       [](TestCluster& it, bool sick) {
         it.measure(all_pairs, 12);
         if (sick) it.run.info.unanswered = {{"z", "no route"}};
       }},
  };
}

}  // namespace

std::vector<Twin> verdict_twins() {
  auto all = speed_twins();
  append(all, failure_twins());
  return all;
}

}  // namespace gpupath

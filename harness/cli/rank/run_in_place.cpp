#include <fmt/format.h>

#include <cstdlib>
#include <iostream>
#include <numeric>

#include "cli/rank/commands.hpp"
#include "cli/run_start.hpp"
#include "config/secrets.hpp"
#include "fabric/open_mpi.hpp"
#include "model/json/serialization.hpp"
#include "mpi/agreement.hpp"
#include "plan/jobs.hpp"
#include "plan/planner.hpp"
#include "plan/run_time.hpp"
#include "plan/search_plan.hpp"
#include "report/formats/plan_view.hpp"
#include "run/hang_watch.hpp"
#include "run/recorder.hpp"
#include "schedule/follow_ups.hpp"
#include "topology/placement.hpp"

namespace gpupath::cli {
namespace {

/// The user's command, for one transport and a new results directory.
std::string command_for(const Transport& transport, const RunOptions& options,
                        const Cluster& cluster) {
  Words words;
  // An intra-node transport cannot join ranks on several hosts, but the driver can split them.
  if (cluster.nodes.size() == 1 || !fabric::is_intra_node_only(transport.path)) {
    words = process_environment().contains(fabric::rank_variable::rank)
                ? Words{"mpirun"}
                : Words{"srun", "--mpi=pmix"};
    words.insert(words.end(), {"-n", std::to_string(cluster.ranks.size())});
  }
  words.insert(words.end(), {"gpupath", options.search ? "locate" : "run"});
  if (options.config.file) words.push_back(*options.config.file);
  for (const auto& assignment :
       config::without_secrets({"", "", options.config.assignments}).assignments)
    words.insert(words.end(), {"--set", assignment});
  words.insert(words.end(), {"--transport", transport.name});
  return shell_command(words);
}

void skip_other_transports(Plan& plan, const std::string& provided, const RunOptions& options) {
  const auto skip = [&](const Case& subject) {
    if (subject.transport() == nullptr) return false;
    if (subject.transport()->name == provided) {
      if (std::ranges::all_of(subject.participants, &Words::empty, &Participant::ports))
        return false;
      plan.skipped.push_back(
          {subject,
           {"a run in place gives each rank one NIC; for the others, run gpupath "
            "without mpirun or srun"}});
      return true;
    }
    plan.skipped.push_back(
        {subject, fmt::format("a launch has one transport, and this one has {}; run: {}", provided,
                              command_for(*subject.transport(), options, plan.cluster))});
    return true;
  };
  // Flows at once keep to each rank's own NIC.
  for (auto& subject : plan.cases) {
    for (auto& who : subject.participants) {
      if (is_concurrent(pattern_of(subject))) who.ports.clear();
    }
  }
  std::erase_if(plan.cases, skip);
  std::erase_if(plan.all_pairs_tests, [&](const AllPairs& each) {
    const auto& all = each.all.participants;
    const auto moved =
        std::ranges::find_if_not(all.begin() + 1, all.end(), &Words::empty, &Participant::ports);
    return skip(
        each.between({0, moved != all.end() ? static_cast<std::size_t>(moved - all.begin()) : 1}));
  });
}

Launch as_one(const std::vector<Launch>& launches) {
  Launch whole = launches.empty() ? Launch{} : launches.front();
  for (std::size_t i = 1; i < launches.size(); ++i) append(whole.steps, launches[i].steps);
  return whole;
}

/// The plan, and then its retests, which here cannot have launches of their own.
class OneLaunch {
 public:
  OneLaunch(const Plan& plan, std::vector<Launch> launches, const run::Recorder& recorder)
      : recorder_(recorder),
        whole_(as_one(launches)),
        follow_ups_(plan, std::move(launches)),
        queue_(whole_, recorder.completed(), 0) {}

  /// Empty at the end.
  Batch next() {
    if (auto batch = queue_.next(); !batch.empty()) return batch;
    for (auto& launch : follow_ups_.next(recorder_.summary())) {
      for (auto& step : launch.steps) queue_.put_back(std::move(step));
    }
    return queue_.next();
  }

 private:
  const run::Recorder& recorder_;
  Launch whole_;
  schedule::FollowUps follow_ups_;
  schedule::CaseQueue queue_;
};

}  // namespace

Cluster gather_cluster(const mpi::Communicator& world, const Handover& handover) {
  const auto texts = world.gather_text(encode(handover.report.value()));
  Cluster cluster;
  mpi::agree(world, [&] {
    std::vector<RankReport> reports;
    reports.reserve(texts.size());
    for (const auto& text : texts) reports.push_back(decode<RankReport>(text));
    cluster = topology::assemble_cluster(reports);
  });
  return cluster;
}

ExitStatus run_in_place(engine::Worker& worker, const RunOptions& options,
                        const Handover& handover) {
  const auto& world = worker.world();
  auto cluster = gather_cluster(world, handover);
  const auto transport = world.broadcast_text(handover.transport);
  Plan plan;
  std::unique_ptr<run::Recorder> recorder;
  std::optional<OneLaunch> queue;
  mpi::agree(world, [&] {
    if (handover.transport != transport) {
      throw InputError(
          fmt::format("some hosts can use {} and others {}; choose one with --transport", transport,
                      handover.transport));
    }
  });
  mpi::agree(world, [&] {
    if (world.rank() != 0) return;
    auto own = options;
    own.config = config_in_place(options);
    RunStart start(own);
    RunInfo known;
    for (const auto& node : cluster.nodes) known.hosts.push_back(node.name);
    // MPI ranks must be where the stored plan has them.
    if (start.stored && !std::ranges::equal(start.stored->info.cluster.ranks, cluster.ranks, {},
                                            &Rank::node, &Rank::node)) {
      throw InputError("cannot resume, since the ranks lie differently; start them as before");
    }
    const bool is_search = start.purpose == Purpose::locate;
    if (is_search) start.prepare_search(own, cluster);
    plan = start.make_plan(known.hosts, std::move(cluster));
    if (is_search) add_gpu_checks(plan);
    skip_other_transports(plan, transport, options);
    // Passes within one launch would understate how much launches differ.
    if (std::exchange(plan.repeats, 1) > 1) {
      std::cerr << "gpupath: warning: a run in place is one launch, so each case runs once; for "
                   "repeats, run gpupath without mpirun or srun\n";
    }
    auto launches =
        is_search ? plan::screening_launches(plan, {})
                  : std::vector<Launch>{{transport, {}, {}, plan.cases, plan.all_pairs_tests}};
    if (options.dry_run) {
      report::print_plan(std::cout, plan, launches, {}, plan::estimate_time(plan, launches));
      return;
    }
    known.planned = cases_in_steps(launches);
    known.versions = mpi::library_versions();
    recorder.reset(new run::Recorder(start.record(options, plan, known)));
    queue.emplace(plan, std::move(launches), *recorder);
  });
  if (options.dry_run) return ExitStatus::fine;

  std::vector<std::size_t> ranks(plan.cluster.ranks.size());
  std::iota(ranks.begin(), ranks.end(), 0);
  std::optional<run::HangWatch> watch;
  if (recorder)
    watch.emplace(*recorder, [&](const std::string& what) {
      recorder->say(fmt::format(
          "{}{}; a run in place cannot go on after that. Add --resume -o {} for the other cases",
          frame::error, what, shell_command(Words{recorder->writer().directory()})));
      std::_Exit(static_cast<int>(ExitStatus::failed_case));
    });
  worker.serve(
      [&] {
        const auto batch = queue->next();
        if (!batch.empty()) watch->starting(batch);
        return plan::make_jobs(batch, plan.cluster, ranks);
      },
      [&](Measurement measurement) { watch->finished(std::move(measurement)); });
  watch.reset();

  auto status = ExitStatus::fine;
  mpi::agree(world, [&] {
    if (recorder) status = conclude(*recorder, options);
  });
  return status;
}

}  // namespace gpupath::cli

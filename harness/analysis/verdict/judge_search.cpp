// The verdict on `gpupath locate`, whose few pairs were chosen to settle what they show.
#include "analysis/verdict/commands.hpp"
#include "analysis/verdict/evidence.hpp"
#include "analysis/verdict/limits.hpp"
#include "analysis/verdict/searched_tests.hpp"
#include "schedule/search_rounds.hpp"

namespace gpupath::analysis {
namespace {

using Standing = schedule::PairSearch::Standing;

/// One host in one test.
struct SearchedEnd {
  const SearchedTest* test;
  std::uint32_t end;

  [[nodiscard]] const schedule::PairSearch::End& state() const { return test->search.ends()[end]; }
  [[nodiscard]] std::size_t node() const { return test->nodes[end]; }
  [[nodiscard]] const PairEnd& part() const { return test->parts[end]; }
};

/// What the slow trials of an end have in common.
struct SlowTrials {
  std::vector<double> speeds;
  std::set<std::uint32_t> partners;
  std::array<std::size_t, 2> as_sender_and_receiver = {};
  const CaseResult* failure = nullptr;

  explicit SlowTrials(const SearchedEnd& own) {
    const auto& search = own.test->search;
    for (const auto index : own.state().doubts) {
      const auto& trial = search.trials()[index];
      partners.insert(trial.ends[0] == own.end ? trial.ends[1] : trial.ends[0]);
      for (const std::size_t way : {0U, 1U}) {
        if (!search.is_slow(trial.speeds.at(way))) continue;
        speeds.push_back(trial.speeds.at(way));
        ++as_sender_and_receiver.at(trial.ends.at(way) == own.end ? 0 : 1);
        const auto failed = own.test->failures.find(
            {own.test->nodes[trial.ends.at(way)], own.test->nodes[trial.ends.at(1 - way)]});
        if (failed != own.test->failures.end() &&
            (failure == nullptr || went_wrong(*failed->second)))
          failure = failed->second;
      }
    }
  }

  /// A slow partner accounts for one trial in the other direction.
  [[nodiscard]] const char* verb() const {
    const auto [sends, receives] = as_sender_and_receiver;
    return sends > 2 * receives ? "sends" : receives > 2 * sends ? "receives" : "reaches";
  }
};

class SearchJudge {
 public:
  explicit SearchJudge(Evidence& evidence)
      : evidence_(evidence), tests_(searched_tests(evidence.summary)) {}

  void judge_all() {
    std::map<std::size_t, std::vector<SearchedEnd>> slow;
    for (const auto& test : tests_) {
      for (std::uint32_t end = 0; end < test.nodes.size() && !test.narrows; ++end) {
        const auto standing = test.search.ends()[end].standing;
        if (standing == Standing::slow || standing == Standing::sometimes_slow)
          slow[test.nodes[end]].push_back({&test, end});
      }
    }
    for (const auto& entry : slow) add_slow_host(entry.second);
    for (const auto& test : tests_) {
      if (test.narrows) continue;
      add_fabric_faults(test);
      add_doubts(test);
      add_fleet_faults(test);
    }
    add_slow_group();
    add_unsearched_hosts();
  }

 private:
  [[nodiscard]] const std::string& name_of_host(std::size_t node) const {
    return evidence_.nodes[node].name;
  }

  [[nodiscard]] std::string command_to_go_on() const {
    return shell_command(Words{"gpupath", "locate", "--resume", "--retry-failed", "-o",
                               evidence_.summary.directory});
  }

  [[nodiscard]] static std::string describe_slowness(const SearchedEnd& own) {
    const SlowTrials slow(own);
    const auto partners = counted(slow.partners.size(), "partner host");
    const auto normal = own.state().normal_trials > 0
                            ? fmt::format(" It was normal in {} of {} trials.",
                                          own.state().normal_trials, own.state().trials.size())
                            : "";
    if (slow.failure != nullptr && median(slow.speeds) == 0)
      return fmt::format("It fails with {} ({}): {}.{}", partners, own.test->name(),
                         slow.failure->reason.text, normal);
    return fmt::format("It {} {} GB/s with {}; the other pairs reach {} ({}).{}", slow.verb(),
                       rounded(median(slow.speeds)), partners, rounded(own.test->search.usual()),
                       own.test->name(), normal);
  }

  /// Of the test that used the same port with host memory, or the same GPU with another NIC.
  [[nodiscard]] std::optional<Standing> narrowed(const SearchedEnd& own,
                                                 std::string PairEnd::*same) const {
    for (const auto& test : tests_) {
      const auto found = std::ranges::find(test.nodes, own.node());
      if (test.narrows && found != test.nodes.end() &&
          gpus_of(*test.example).empty() == (same == &PairEnd::port) &&
          test.parts[static_cast<std::size_t>(found - test.nodes.begin())].*same ==
              own.part().*same)
        return test.standing_of(own.node());
    }
    return std::nullopt;
  }

  void name_part(const SearchedEnd& own, Fault& fault) const {
    const auto& part = own.part();
    const auto host_memory = part.gpu.empty() ? Standing::slow : narrowed(own, &PairEnd::port);
    fault.device = host_memory == Standing::passed ? part.gpu : part.port;
    if (own.test->example->collective()) {
      fault.fix =
          "Drain it. If 'gpupath locate' passes its pairs, the cause is inside it: run 'gpupath "
          "health' there, and look for other load.";
    } else if (host_memory == Standing::passed) {
      const auto other_nic = narrowed(own, &PairEnd::gpu);
      fault.evidence +=
          other_nic == Standing::slow
              ? " Host memory is normal on that port, and the GPU is slow over another NIC too."
          : other_nic == Standing::passed
              ? " Host memory is normal on that port, and so is the GPU over another NIC."
              : " Host memory is normal on that port.";
      fault.fix = other_nic == Standing::slow
                      ? "Drain it, and check the GPU and its PCIe link."
                      : "Drain it, and check the GPU's PCIe link, and ACS on its way to that NIC.";
    } else if (host_memory == Standing::slow) {
      if (!part.gpu.empty()) fault.evidence += " Host memory is slow on that port too.";
      fault.fix =
          "Drain it, and swap the port's cable. If it stays slow, the cause is the NIC, its PCIe "
          "link or the switch port.";
    } else {
      fault.fix =
          "Drain it, and check the cable, and the PCIe links of the NIC and of " + part.gpu + ".";
    }
  }

  /// What the doctor has found on the same part.
  void add_cause(Fault& fault) const {
    const auto device = fault.device.substr(0, fault.device.find(':'));
    const auto cause = std::ranges::find_if(evidence_.faults, [&](const Fault& each) {
      return each.place == Place::host && each.hosts == fault.hosts && each.rule != fault.rule &&
             !device.empty() && each.device.substr(0, each.device.find(':')) == device;
    });
    if (cause == evidence_.faults.end()) return;
    fault.evidence += fmt::format(" The likely cause is [{}]: {}", cause->rule, cause->evidence);
    fault.fix = cause->fix;
  }

  void add_slow_host(const std::vector<SearchedEnd>& all) {
    const auto node = all.front().node();
    const auto rails = std::ranges::count_if(
        tests_, [&](const SearchedTest& test) { return !test.narrows && test.standing_of(node); });
    const bool everywhere = rails > 1 && rails == std::ssize(all);
    const bool is_silent = std::ranges::any_of(evidence_.faults, [&](const Fault& each) {
      return each.rule == "no-answer" && each.hosts == Words{name_of_host(node)};
    });
    for (const auto& own : std::span(all).first(is_silent ? 0 : everywhere ? 1 : all.size())) {
      const SlowTrials slow(own);
      const double speed = median(slow.speeds);
      Fault fault{
          .state = State::faulty,
          .place = Place::host,
          .rule = speed == 0 && slow.failure != nullptr ? failure_rule(*slow.failure) : "slow-host",
          .hosts = {name_of_host(node)},
          .evidence = describe_slowness(own),
          .fix =
              "All its rails are slow. Drain it, and check its CPU, memory, BIOS settings and "
              "other load.",
          .gain = speed > 0 ? std::optional(own.test->search.usual() / speed) : std::nullopt,
          .subject = name_of_host(node)};
      if (!everywhere) name_part(own, fault);
      add_cause(fault);
      evidence_.add(std::move(fault));
    }
  }

  void add_fabric_faults(const SearchedTest& test) {
    const auto& search = test.search;
    const auto worst = [&](std::uint32_t trial) {
      return std::ranges::min(search.trials()[trial].speeds);
    };
    const auto leaves = schedule::leaves_of(evidence_.summary.info.cluster, test.nodes);
    for (const auto& [number, leaf] : search.slow_leaves()) {
      Words hosts;
      for (std::size_t end = 0; end < leaves.size(); ++end) {
        if (leaves[end] == number) hosts.push_back(name_of_host(test.nodes[end]));
      }
      const auto part =
          "switch " + evidence_.nodes[*evidence_.position_of(hosts.front())].leaf_switch;
      evidence_.add(
          {.state = leaf.is_proven ? State::faulty : State::inconclusive,
           .place = Place::network_switch,
           .rule = "slow-switch",
           .hosts = hosts,
           .device = part,
           .evidence = fmt::format(
               "Its hosts {} {} GB/s with those of other switches; the other pairs reach {} ({}).",
               leaf.only_uplinks ? "are normal with each other, but reach"
                                 : "are all slow, and reach",
               rounded(worst(leaf.trials.front())), rounded(search.usual()), test.name()),
           .fix = leaf.only_uplinks ? "Check the uplinks of that switch."
                                    : "Check that switch, before you blame its hosts.",
           .subject = part});
      if (!leaf.only_uplinks)
        evidence_.add({.rule = "not-judged",
                       .hosts = hosts,
                       .evidence = "No pair shows that it works, since " + part + " is slow.",
                       .fix = "Search again once the switch is mended.",
                       .command = command_to_search()});
    }
    for (const auto index : search.slow_links()) {
      const auto& trial = search.trials()[index];
      const auto name =
          name_of_host(test.nodes[trial.ends[0]]) + "<->" + name_of_host(test.nodes[trial.ends[1]]);
      evidence_.add(
          {.state = State::faulty,
           .place = Place::link,
           .rule = worst(index) > 0 ? "slow-link" : "broken-link",
           .device = name,
           .evidence = fmt::format("This pair reaches {} GB/s in every trial, and the others {} "
                                   "({}). Both ends are normal with other partner hosts.",
                                   rounded(worst(index)), rounded(search.usual()), test.name()),
           .fix = "Check the links between the switches on that route; --switches lets the search "
                  "name the switch.",
           .subject = name});
    }
  }

  [[nodiscard]] std::string command_to_search() const {
    return shell_command(command_to_repeat(evidence_.summary.info));
  }

  [[nodiscard]] static const char* advice_on_doubt(const SearchedEnd& own) {
    if (own.test->nodes.size() == 2)
      return "Two hosts cannot show which of them, or the link, is at fault. Add two more.";
    if (schedule::proving_share(*own.test->example) < 1)
      return "An MPI collective can take twice as long on healthy hosts. Search again, also "
             "without --collective, and run 'gpupath health' there.";
    if (own.state().normal_trials > 0)
      return "The fault may come and go, or be of other traffic. Search again when the job is "
             "slow.";
    return "Too few pairs are normal to show that it is at fault. Search with more hosts.";
  }

  void add_doubts(const SearchedTest& test) {
    const auto leaves = schedule::leaves_of(evidence_.summary.info.cluster, test.nodes);
    for (std::uint32_t end = 0; end < test.nodes.size(); ++end) {
      const SearchedEnd own{&test, end};
      const auto leaf = test.search.slow_leaves().find(leaves[end]);
      if (own.state().standing == Standing::passed ||
          evidence_.is_faulty(name_of_host(own.node())) ||
          (leaf != test.search.slow_leaves().end() && !leaf->second.only_uplinks))
        continue;
      Fault fault{.place = Place::host,
                  .rule = "not-measured",
                  .hosts = {name_of_host(own.node())},
                  .evidence = fmt::format("No pair of {} shows that it works.", test.name()),
                  .fix = "Finish the search.",
                  .command = command_to_go_on()};
      if (!own.state().doubts.empty()) {
        fault.rule = "slow-pair";
        fault.evidence = describe_slowness(own);
        fault.fix = advice_on_doubt(own);
        fault.command = test.nodes.size() == 2 ? command_to_add_hosts() : command_to_search();
      }
      evidence_.add(std::move(fault));
    }
  }

  [[nodiscard]] std::string command_to_add_hosts() const {
    return shell_command(Words{"gpupath", "locate", "--hosts",
                               format_host_list(evidence_.clear_hosts()) + ",HOST3,HOST4"});
  }

  /// Hosts that are all alike may all be slow.
  void add_fleet_faults(const SearchedTest& test) {
    Words hosts;
    for (const auto node : test.nodes) hosts.push_back(name_of_host(node));
    auto ratings = test.ratings;
    const double usual = test.search.usual();
    const auto fastest =
        std::ranges::max_element(test.search.trials(), {}, [](const schedule::Trial& trial) {
          return trial.round == 1 ? std::ranges::min(trial.speeds) : 0;
        });
    if (ratings[Rating::low] > 3 * ratings[Rating::normal]) {
      evidence_.add(
          {.place = Place::setup,
           .rule = "below-ceiling",
           .hosts = hosts,
           .evidence =
               fmt::format("Most pairs reach {} GB/s, far below what their links allow ({}).",
                           rounded(usual), test.name()),
           .fix = "No host stands out, so check what they share: the settings, the software and "
                  "the fabric.",
           .command = shell_command(Words{"gpupath", "doctor", evidence_.summary.directory})});
    } else if (fastest != test.search.trials().end() && fastest->round == 1 &&
               std::ranges::min(fastest->speeds) > 1.5 * usual) {
      evidence_.add(
          {.place = Place::setup,
           .rule = "slow-pair",
           .hosts = hosts,
           .evidence = fmt::format("Most pairs reach {} GB/s, but {} and {} reach {} ({}).",
                                   rounded(usual), hosts[fastest->ends[0]], hosts[fastest->ends[1]],
                                   rounded(std::ranges::min(fastest->speeds)), test.name()),
           .fix = "Most hosts may be slow. Compare them with the fast ones.",
           .command = command_to_search()});
    } else if (hosts.size() == 2 && ratings[Rating::normal] < 2 &&
               test.standing_of(test.nodes.front()) == Standing::passed) {
      evidence_.add(
          {.rule = "not-judged",
           .hosts = hosts,
           .evidence = fmt::format("The pair reaches {} GB/s ({}), with no ceiling and no other "
                                   "pair to hold that against.",
                                   rounded(usual), test.name()),
           .fix = "Two hosts cannot show whether they are slow, or which of them is. Add two more.",
           .command = command_to_add_hosts()});
    } else if (ratings[Rating::normal] == 0 && evidence_.unchecked.empty()) {
      evidence_.unchecked.push_back(
          {"whether all hosts are slow alike",
           fmt::format("their usual {} GB/s has no known ceiling", rounded(usual))});
    }
  }

  /// The last, and so the smallest, of a collective's halves that was slower than the other.
  void add_slow_group() {
    std::map<unsigned, std::vector<const CaseResult*>> rounds;
    for (const auto& each : evidence_.summary.cases) {
      if (each.subject.collective() && each.status != Status::skipped &&
          hosts_of(each.subject).size() > 2)
        rounds[round_of(each.subject)].push_back(&each);
    }
    const auto speed = [](const CaseResult* each) {
      return each->figures ? each->figures->median : 0;
    };
    std::optional<Fault> fault;
    for (const auto& entry : rounds) {
      const auto [slow, fast] = std::ranges::minmax(entry.second, {}, speed);
      if (slow->figures && speed(slow) >= schedule::slow_group_share * speed(fast)) continue;
      const auto hosts = hosts_of(slow->subject);
      fault = {.rule = "slow-group",
               .hosts = hosts,
               .evidence =
                   fmt::format("Together they {}, and as many others {}. In twos they are normal.",
                               slow->figures ? fmt::format("reach {} GB/s", rounded(speed(slow)))
                                             : "fail (" + slow->reason.text + ")",
                               rounded(speed(fast))),
               .fix = "Look for links that they share. All of their pairs show a slow one.",
               .command = command_to_place(evidence_.summary, slow->subject, hosts,
                                           evidence_.clear_hosts())};
    }
    if (fault) evidence_.add(std::move(*fault));
  }

  void add_unsearched_hosts() {
    Words hosts;
    for (std::size_t node = 0; node < evidence_.nodes.size(); ++node) {
      if (!evidence_.is_faulty(name_of_host(node)) &&
          std::ranges::none_of(
              tests_, [&](const SearchedTest& test) { return test.standing_of(node).has_value(); }))
        hosts.push_back(name_of_host(node));
    }
    if (!hosts.empty())
      evidence_.add({.rule = "not-measured",
                     .hosts = hosts,
                     .evidence = "It was in no pair: the search did not get there, or no other "
                                 "host has its kind of NIC and GPU.",
                     .fix = "Finish the search, with like hosts.",
                     .command = command_to_go_on()});
  }

  Evidence& evidence_;
  std::vector<SearchedTest> tests_;
};

}  // namespace

unsigned judge_search(Evidence& evidence) {
  SearchJudge(evidence).judge_all();
  unsigned rounds = 0;
  for (const auto& matrix : evidence.summary.matrices)
    rounds = std::max(rounds, round_of(matrix.example));
  for (const auto& each : evidence.summary.cases) rounds = std::max(rounds, round_of(each.subject));
  return rounds;
}

}  // namespace gpupath::analysis

#include "cli/options.hpp"

#include <fmt/format.h>

#include "benchmarks/registry.hpp"
#include "cli/examples.hpp"
#include "cli/flags.hpp"
#include "cli/installation.hpp"
#include "cli/osu_arguments.hpp"
#include "health/check.hpp"
#include "launch/host_probe.hpp"
#include "model/json/serialization.hpp"
#include "model/messages.hpp"
#include "run/supervisor.hpp"

namespace gpupath::cli {
namespace {

constexpr const char* full_help = "Print every case and column, with nothing folded";

void add_topology(CLI::App& app, std::optional<std::string>& topology) {
  add_option(app, "--topology", "NODE.xml",
             "From 'lstopo --whole-io NODE.xml', in place of this machine", store_in(topology));
}

void add_config(CLI::App& app, ConfigOptions& config) {
  add_option(app, "config", "CONFIG",
             "A YAML file, or a name from 'gpupath list'; without one, the built-in survey",
             store_in(config.file));
  app.add_option("--set", config.assignments,
                 "Change the config, as in size=1MiB or sampling.max_time=2s")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  add_option(app, "--transport", "NAME", "Run all messages and collectives over this transport",
             store_in(config.transport));
}

void add_launch_options(CLI::App& app, RunOptions& run) {
  const auto names = launch::launcher_names();
  add_option(app, "--launcher", join(names, "|"), "What starts the ranks (default: mpirun)",
             [&run, names](const std::string& text) {
               run.launcher = names.at(find_word("value", text, names));
             })
      ->take_last();
  add_option(app, "--container", "IMAGE", "Start the ranks in this image, by pyxis or Apptainer",
             [&](const std::string& text) {
               if (text.empty() || text.starts_with('-'))
                 throw InputError(quote(text) + " is not the name of an image");
               run.site.container = text;
             })
      ->take_last();
  add_option(app, "--launcher-args", "'WORDS'", "More options for mpirun or srun",
             [&](const std::string& text) { run.site.arguments = shell_words(text); })
      ->take_last();
  add_option(app, "--rank-prefix", "'WORDS'", "A command through which each rank starts",
             [&](const std::string& text) { run.site.prefix = shell_words(text); })
      ->take_last();
}

void add_run_settings(CLI::App& app, RunOptions& run) {
  add_config(app, run.config);
  add_option(app, "-o,--output", "DIR", "A new results directory (default: results/NAME-TIME)",
             store_in(run.output))
      ->take_last();

  add_launch_options(app, run);
  add_bind(app, run.bind);
  app.add_option("--label", run.label, "A note to store with the results")->take_last();
  app.add_flag("--resume", run.resume, "Go on with the run in DIR, if there is one")
      ->needs("--output");
  app.add_flag("--retry-failed", run.retry_failed,
               "Also measure again what failed or never started")
      ->needs("--resume");
  app.add_flag("--full", run.full, full_help);
}

void add_run(CLI::App& app, RunOptions& run) {
  add_run_settings(app, run);
  auto* hosts =
      add_option(app, "--hosts", "A,B", "The hosts (default: the Slurm job's, else this machine)",
                 store_in(run.hosts));
  add_option(app, "--hostfile", "FILE", "The hosts, one on each line", store_in(run.hostfile))
      ->excludes(hosts);
  app.add_flag("--requeue", run.requeue,
               "Requeue the Slurm job when SIGUSR1 warns of its time limit")
      ->needs("--resume");
  app.add_flag("--dry-run", run.dry_run, "Probe the hosts and print the plan, but measure nothing");
  app.add_flag("--in-turns", run.in_turns)->group("");
  // In a pod, the command that a user can repeat is the one that made the pod.
  add_option(app, "--submitted-as", "", "", [&](const std::string& text) {
    run.command = decode<Words>(text);
  })->group("");
}

void add_search(CLI::App& app, SearchOptions& search) {
  add_option(app, "--collective", "NAME",
             "Search with this collective, such as allreduce, in place of messages",
             [&](const std::string& text) {
               Words known;
               for (const auto& spec : benchmarks::specs()) {
                 if (spec.collective && spec.collective->input != Collective::Part::nothing)
                   known.push_back(spec.name);
               }
               search.collective = known.at(find_word("collective", text, known));
             });
  add_option(app, "--memory", "H|D", "Default: D where every host can do GPUDirect RDMA",
             [&](const std::string& text) {
               search.memory = parse_memory(text);
               if (search.memory->sender != search.memory->receiver)
                 throw InputError("both ends must have the same");
             });
  add_option(
      app, "--switches", "FILE",
      "Lines of 'SWITCH HOSTS', or Slurm's topology in any form (default: the job's topology)",
      store_in(search.switches));
}

void add_locate(CLI::App& app, RunOptions& run) {
  add_run(app, run);
  app.remove_option(app.get_option("config"));
  app.remove_option(app.get_option("--dry-run"));
  add_search(app, run.search.emplace());
}

CLI::Option* add_nodes(CLI::App& app, const std::string& help, auto& nodes) {
  return add_option(app, "--nodes", "N", help,
                    [&](const std::string& text) { nodes = parse_count(text, 1, 100'000); });
}

void add_kubernetes(CLI::App& app, SubmitOptions& submit) {
  auto& options = submit.kubernetes;
  auto* const flag =
      app.add_flag("--kubernetes", submit.on_kubernetes, "Apply an MPIJob, and no Slurm job")
          ->needs("--container")
          ->excludes("--launcher");
  app.add_option("--resource", options.resources,
                 "What each worker asks for, as nvidia.com/gpu=8 or rdma/ib=1")
      ->type_name("NAME=AMOUNT")
      ->allow_extra_args(false)
      ->needs(flag);
  add_option(app, "--hosts", "A,B", "Run on these Kubernetes nodes, in place of --nodes",
             store_in(submit.run.hosts))
      ->needs(flag);
  add_option(app, "--volume", "CLAIM", "The claim that keeps the results (default: a new one)",
             store_in(options.claim))
      ->needs(flag);
  add_option(app, "--namespace", "NAME", "Default: kubectl's", store_in(options.space))
      ->needs(flag);
}

void add_submit(CLI::App& app, SubmitOptions& submit) {
  add_run_settings(app, submit.run);
  app.get_option("--launcher")->description("What starts the ranks (default: srun)");
  app.get_option("--output")->description("A new results directory (default: results/NAME-JOBID)");
  add_nodes(app, "How many to ask for", submit.nodes);
  add_topology(app, submit.topology);
  app.add_flag("--dry-run", submit.run.dry_run, "Print the script or manifest, but submit nothing");
  add_kubernetes(app, submit);
  add_search(app, submit.search);
  app.footer(
      "With locate as CONFIG it submits a search, and takes the last three options.\nWhat follows "
      "-- goes to sbatch or kubectl, as in: -- --partition=gpu --gpus-per-node=8");
}

void add_plan(CLI::App& app, PlanOptions& plan) {
  add_config(app, plan.config);
  add_topology(app, plan.topology);
  add_nodes(app, "Plan for this many such nodes", plan.nodes);
}

void add_doctor(CLI::App& app, DoctorOptions& doctor) {
  app.add_option("inputs", doctor.inputs,
                 "A results directory, or files of pasted output; - is standard input (default: "
                 "this machine)")
      ->type_name("DIR|FILE");
  add_topology(app, doctor.topology);
  add_option(app, "--format", "table|markdown|json", "Markdown is a reply to post (default: table)",
             [&](const std::string& text) {
               doctor.format = static_cast<DoctorOptions::Format>(
                   find_word("format", text, {"table", "markdown", "json"}));
             });
  app.add_flag_callback(
      "--json", [&] { doctor.format = DoctorOptions::Format::json; }, "The same as --format json");
  app.add_flag("--anonymize", doctor.anonymize,
               "Replace the host names, addresses and serial numbers of pasted text");
}

void add_import(CLI::App& app, ImportOptions& options) {
  app.add_option("files", options.files,
                 "Output of other benchmarks, and of lspci -vv or ibstat on that machine")
      ->type_name("FILE")
      ->required();
  add_option(app, "-o,--output", "DIR", "A new results directory", store_in(options.output))
      ->required();
  add_topology(app, options.topology);
  add_option(app, "--memory", "D-H", "For figures that do not name their memory",
             [&](const std::string& text) { options.memory = parse_memory_pair(text); });
  app.add_option("--label", options.label, "A note to store with the results");
}

void add_show(CLI::App& app, ShowOptions& show) {
  Words names;
  for (const auto& format : report::formats) names.emplace_back(format.name);
  app.add_option("directories", show.directories, "Results directories, or directories of them")
      ->type_name("DIR")
      ->required();
  add_option(app, "--format", join(names, "|"), "Default: table",
             [&show, names](const std::string& text) {
               show.format = report::formats.at(find_word("format", text, names));
             });
  app.add_flag("--full", show.full, full_help);
}

void add_threshold(CLI::App& app, std::optional<double>& threshold) {
  add_option(app, "--threshold", "PERCENT",
             "The least change that matters (default: 5%; in a fleet, the verdict's own)",
             [&](const std::string& text) {
               threshold = parse_percentage(text);
               if (threshold == 1) throw InputError("it must be under 100%");
             });
}

void add_sides(CLI::App& app, Words& sides, std::optional<double>& threshold) {
  app.add_option("sides", sides,
                 "The base, then the others. Each is a results directory, a directory of them, or "
                 "several as A,B")
      ->type_name("DIR")
      ->required();
  add_threshold(app, threshold);
}

void add_ab(CLI::App& app, AbOptions& options) {
  add_run(app, options.run);
  for (const auto* flag : {"--dry-run", "--requeue", "--full", "--label", "--in-turns"})
    app.remove_option(app.get_option(flag));
  const auto words_into = [](Words& side) {
    return [&side](const std::string& text) { side = shell_words(text); };
  };
  add_option(app, "-a,--a", "'WORDS'",
             "The base: NAME=VALUE variables, then perhaps another gpupath, then options of run",
             words_into(options.sides[0]));
  add_option(app, "-b,--b", "'WORDS'", "The other side, likewise", words_into(options.sides[1]));
  add_option(app, "--budget", "TIME", "Start no turn that would end after this (default: 2min)",
             [&](const std::string& text) { options.budget = parse_duration(text); });
  add_option(app, "--turns", "N", "The most turns",
             [&](const std::string& text) { options.most_turns = parse_count(text, 1, 100'000); });
  app.add_flag("--one-at-a-time", options.one_at_a_time,
               "Take turns by whole runs, where the ranks of both sides cannot exist together");
  add_threshold(app, options.compare.threshold);
  add_choice<CompareFormat>(app, "--format", "Default: table", options.compare.format);
}

void add_compare(CLI::App& app, CompareOptions& options) {
  add_sides(app, options.sides, options.threshold);
  app.add_flag("--fleet", options.fleet,
               "Rank all hosts against their median, with no base; implied by a single DIR");
  app.add_flag("--paired", options.paired,
               "Compare turn by turn, for the two sides of 'gpupath ab'")
      ->excludes("--fleet");
  add_choice<CompareFormat>(app, "--format", "Default: table", options.format);
}

void add_report(CLI::App& app, ReportOptions& options) {
  add_sides(app, options.sides, options.threshold);
  add_option(app, "-o,--output", "FILE.html", "The file to write", store_in(options.output));
  add_option(app, "--host", "HOST", "Print a text for that host's ticket instead",
             store_in(options.host));
}

void add_verdict_options(CLI::App& app, CheckOptions& options) {
  add_option(app, "--expect", "FILE",
             "From 'gpupath expect', or a config; in place of any of the run's own",
             store_in(options.expect));
  add_choice<CheckFormat>(app, "--format",
                          "Default: table; drain lists the faulty hosts, and kubectl cordons them",
                          options.format);
  add_option(app, "-o,--output", "FILE", "Replace this file in one step, and print nothing",
             store_in(options.output));
}

void add_check(CLI::App& app, CheckOptions& options) {
  add_option(app, "directory", "DIR", "A results directory, or a directory of them",
             store_in(options.directory))
      ->required();
  add_verdict_options(app, options);
}

void add_health(CLI::App& app, HealthOptions& options) {
  // A site's options follow the hook's own.
  app.option_defaults()->take_last();
  add_option(app, "--deadline", "TIME", "When to answer at the latest (default: 20s)",
             [&](const std::string& text) {
               options.deadline = parse_duration(text);
               if (options.deadline < Seconds{1}) throw InputError("it must be at least 1s");
             });
  add_option(app, "--since", "TIME",
             "Errors in the kernel's log from before this are old (default: 1h)",
             [&](const std::string& text) { options.settings.since = parse_duration(text); });
  auto* const passive =
      app.add_flag("--passive", options.settings.passive, "Read the signals, and measure nothing");
  app.add_flag("--all", options.settings.needs_all,
               "Do not pass a node whose GPUs were not all measured")
      ->excludes(passive);
  app.add_flag("--job", options.settings.for_job,
               "In a Prolog or an Epilog: measure the GPUs of SLURM_JOB_GPUS");
  add_option(app, "--state", "FILE",
             fmt::format("Where to keep counters for the next check (default: {})",
                         health::usual_state_file),
             store_in(options.settings.state));
  app.add_flag("--repaired", options.settings.repaired,
               "From now on, count earlier errors and flaps as old");
  add_verdict_options(app, options.check);
}

/// CLI11 would only say that the word was not expected.
void require_known_command(CLI::App& app, const Words& command) {
  if (command.size() < 2 || command[1].starts_with('-') || command[1].starts_with('_')) return;
  Words known;
  for (const auto* each : app.get_subcommands({})) {
    if (!each->get_group().empty()) known.push_back(each->get_name());
    append(known, each->get_aliases());
  }
  if (std::ranges::find(known, command[1]) == known.end()) {
    throw InputError(unknown_word("command", command[1], known));
  }
}

}  // namespace

Options parse_command_line(const Words& command) {
  CLI::App app("Measures how fast data moves between GPUs, hosts and nodes.", "gpupath");
  app.set_version_flag("--version", "", version_help);
  app.require_subcommand(1);

  Options chosen;
  const auto add_command = [&](const std::string& name, const std::string& help,
                               auto& options) -> CLI::App& {
    return *app.add_subcommand(name, help)->callback([&] { chosen = options; });
  };
  RunOptions run;
  PlanOptions plan;
  TopoOptions topo;
  DoctorOptions doctor;
  ImportOptions imported;
  imported.command = command;
  ShowOptions show;
  CompareOptions compared;
  ReportOptions reported;
  CheckOptions check;
  ExpectOptions expect;
  ListOptions list;
  DemoOptions demo;

  SubmitOptions submit;
  submit.run.command = command;
  ProbeOptions probe;
  ReapOptions reap;
  StartOptions start;
  LoadOptions load;
  run.command = command;
  add_run(add_command("run", "Measure a YAML matrix, or survey this machine", run), run);
  add_submit(add_command("submit", "Write a Slurm job script or an MPIJob for a run, and submit it",
                         submit),
             submit);
  add_plan(add_command("plan", "Show the cases, placement and launches of a config", plan), plan);
  auto& topo_command = add_command("topo", "Show GPUs, NICs, NUMA nodes and their distances", topo);
  add_topology(topo_command, topo.topology);
  topo_command.add_flag("--json", topo.json, "For programs");
  add_doctor(add_command("doctor", "Say what is wrong, why, and how to fix it", doctor), doctor);
  add_import(add_command("import", "Store the output of other benchmarks as a run", imported),
             imported);
  add_show(add_command("show", "Print a stored run", show), show);
  add_compare(
      add_command("compare", "Say what changed between runs, or which host stands out", compared),
      compared);
  AbOptions ab;
  add_ab(add_command("ab", "Measure two settings in turns, until it is clear which is faster", ab),
         ab);
  add_report(add_command("report", "Write runs as one HTML file, or a host's ticket", reported),
             reported);
  add_check(
      add_command("check", "Say which hosts of a run are healthy, faulty or inconclusive", check),
      check);
  HealthOptions checked;
  checked.command = command;
  add_health(add_command("health", "Say whether this node is fit for the next job", checked),
             checked);
  HealthOptions examiner;
  examiner.is_examiner = true;
  add_health(*add_command(health::examine_subcommand, "", examiner).group(""), examiner);
  RunOptions locate;
  locate.command = command;
  add_locate(
      add_command("locate", "Find the slow host, NIC, link or switch, in a few rounds", locate),
      locate);
  add_option(add_command("expect", "Print expectations learnt from a good run or node", expect),
             "directory", "DIR", "A results directory (default: this machine)",
             store_in(expect.directory));
  add_command("list", "Name the configs and job scripts that come with gpupath", list);
  add_option(add_command("demo", "Show the verdicts on two generated clusters; needs no GPU", demo),
             "-o,--output", "FILE.html", "Also write the report on the sick one",
             store_in(demo.output));
  add_osu_commands(app, chosen);
  add_nccl_tests_commands(app, chosen);
  add_command(launch::probe_subcommand, "", probe).group("");
  add_command(launch::reap_subcommand, "", reap).group("");
  add_command(start_subcommand, "", start).group("")->add_option("mark", start.mark);
  add_command(load_subcommand, "", load).group("")->add_option("load", load.load)->required();

  require_known_command(app, command);
  auto arguments = with_osu_spellings(Words(command.begin() + 1, command.end()));
  if (const auto dashes = std::ranges::find(arguments, "--");
      dashes != arguments.end() && arguments.front() == "submit") {
    submit.tool_options.assign(dashes + 1, arguments.end());
    arguments.erase(dashes, arguments.end());
  }
  std::ranges::reverse(arguments);  // As CLI11 takes them.
  try {
    app.parse(arguments);
  } catch (const CLI::CallForVersion&) {
    return VersionOptions{};
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    if (const auto used = app.get_subcommands(); !used.empty())
      text << "Examples:\n  " << join(examples_of(used.front()->get_name()), "\n  ") << "\n\n";
    app.exit(request, text, text);
    return PrintOptions{text.str()};
  } catch (const CLI::ParseError& error) {
    const auto used = app.get_subcommands();
    throw InputError(fmt::format("{}; see 'gpupath {}--help'", printable(error.what()),
                                 used.empty() ? "" : used.front()->get_name() + " "));
  }

  return chosen;
}

Words run_arguments(const RunOptions& run) {
  Words words;
  if (run.config.file) words.push_back(std::filesystem::absolute(find_config(*run.config.file)));
  for (const auto& assignment : run.config.assignments) words.push_back("--set=" + assignment);
  if (run.config.transport) words.push_back("--transport=" + *run.config.transport);
  if (!run.label.empty()) words.push_back("--label=" + run.label);
  if (run.retry_failed) words.emplace_back("--retry-failed");
  if (run.full) words.emplace_back("--full");
  if (run.bind != plan::BindPolicy::automatic) words.push_back("--bind=" + name_of(run.bind));
  if (run.site.container) words.push_back("--container=" + *run.site.container);
  if (!run.site.arguments.empty())
    words.push_back("--launcher-args=" + shell_command(run.site.arguments));
  if (!run.site.prefix.empty()) words.push_back("--rank-prefix=" + shell_command(run.site.prefix));
  return words;
}

Words with_linked_command(Words command) {
  const auto name = std::filesystem::path(command.front()).filename().string();
  if (name.starts_with("osu_") || name.ends_with("_perf"))
    command.insert(command.begin() + 1, name);
  return command;
}

}  // namespace gpupath::cli

// nccl-tests' command line.

#include "benchmarks/registry.hpp"
#include "cli/flags.hpp"

namespace gpupath::cli {
namespace {

/// The one that is named, or each for "all".
template <Named Enum>
std::vector<Enum> one_or_all(std::string_view what, const std::string& text) {
  std::vector<Enum> values;
  for (const auto& word : text == "all" ? all_names<Enum>() : Words{text})
    values.push_back(parse_name<Enum>(what, word));
  return values;
}

void add_nccl_tests_flags(CLI::App& app, NcclTestsOptions& options) {
  auto& run = options.run;
  const auto add_size = [&](const char* flags, const char* help, Bytes& size) {
    add_option(app, flags, "SIZE", help, [&size](const std::string& text) {
      size = parse_bytes(text);
    })->take_last();
  };
  const auto add_count = [&](const char* flags, const char* help, unsigned& count, unsigned least) {
    add_option(app, flags, "N", help, [&count, least](const std::string& text) {
      count = parse_count(text, least, 10'000'000);
    })->take_last();
  };
  add_size("-b,--minbytes", "The first size (default 32M)", run.smallest);
  add_size("-e,--maxbytes", "The last size (default 32M)", run.largest);
  add_size("-i,--stepbytes", "From one size to the next (default 1M)", run.step);
  add_count("-f,--stepfactor", "Multiply sizes by this instead", run.factor, 1);
  add_count("-g,--ngpus", "GPUs for each process (default 1)", run.gpus, 1);
  add_count("-n,--iters", "Timed calls for each size (default 20)", run.counts.operations, 1);
  add_count("-w,--warmup_iters", "Calls before the timed ones (default 1)", run.counts.warmup, 0);
  add_count("-N,--run_cycles", "How often to go through the sizes; 0 for ever", options.cycles, 0);
  add_option(app, "-c,--check", "N", "0 prints N/A for #wrong; data is checked either way",
             [&](const std::string& text) { run.shows_check = parse_count(text, 0, ~0U) > 0; });
  add_option(app, "-d,--datatype", "TYPE|all", "Default: float", [&](const std::string& text) {
    options.types = one_or_all<DataType>("data type", text);
  });
  add_option(app, "-o,--op", "sum|prod|max|min|all", "Default: sum", [&](const std::string& text) {
    options.operations = one_or_all<Operation>("operation", text);
  });
  add_option(app, "-r,--root", "RANK|all", "Default: 0", [&](const std::string& text) {
    options.root =
        text == "all" || text == "-1" ? std::nullopt : std::optional(parse_count(text, 0, ~0U));
  });
  add_option(app, "-a,--average", "0|1|2|3",
             "The time of rank 0, the mean (default), the least or the most",
             [&](const std::string& text) {
               run.average = static_cast<report::NcclTestsRun::Average>(parse_count(text, 0, 3));
             });
  add_choice<RequestedPath>(app, "--transport", "The path to ask of NCCL (default: auto)",
                            options.path);
  add_bind(app, options.bind);
  for (const auto* flags : {"-t,--nthreads", "-m,--agg_iters"}) add_unsupported(app, flags, "1");
  for (const auto* flags :
       {"-p,--parallel_init", "-z,--blocking", "-y,--stream_null", "-T,--timeout", "-G,--cudagraph",
        "-C,--report_cputime", "-S,--report_timestamps", "-R,--local_register",
        "-D,--device_implementation", "-M,--memory", "-u,--unalign", "-I,--per_iter_timing",
        "-K,--per_iter_skip"})
    add_unsupported(app, flags, "0");
  for (const auto* flags : {"-J,--output_file", "-x,--cta_policy", "-V,--device_cta_count"})
    add_unsupported(app, flags);
}

void require_sizes(const report::NcclTestsRun& run) {
  if (run.smallest > run.largest)
    throw InputError(
        fmt::format("the smallest size, {}, is above the largest, {}; set both -b and -e",
                    format_bytes(run.smallest), format_bytes(run.largest)));
  if (run.factor > 1 ? run.smallest.count == 0
                     : run.step.count == 0 ||
                           (run.largest.count - run.smallest.count) / run.step.count > 1'000'000)
    throw InputError("these sizes would not end; give -b above 0, and -f 2 or a larger -i");
}

}  // namespace

void add_nccl_tests_commands(CLI::App& app, Options& chosen) {
  for (const auto& benchmark : benchmarks::all()) {
    const auto& collective = benchmark.spec.collective;
    if (!collective || collective->nccl_tests_name.empty()) continue;
    const auto options = std::make_shared<NcclTestsOptions>();
    options->benchmark = benchmark.spec.name;
    auto& command = *app.add_subcommand(collective->nccl_tests_name + "_perf",
                                        "As in nccl-tests, with or without mpirun")
                         ->group("Drop-ins");
    command.callback([options, &chosen] {
      require_sizes(options->run);
      for (const auto* variable : {"NCCL_TESTS_SPLIT", "NCCL_TESTS_SPLIT_MASK"}) {
        if (const auto value = lookup(process_environment(), variable).value_or("0");
            value != "0" && value != "0x0")
          throw InputError(
              fmt::format("gpupath does not support {}; use 'group: rail' in a config", variable));
      }
      chosen = *options;
    });
    add_nccl_tests_flags(command, *options);
  }
}

}  // namespace gpupath::cli

#include "tools/cli/foreground.hpp"
#include "tools/cli/run_sources.hpp"

namespace dovetail::cli {
namespace {

struct run_arguments : run_sources {
  bool until_synced = false;
  bool until_settled = false;
  std::optional<std::int64_t> threads;
  std::optional<std::string> record;
  std::int64_t record_limit_mb = trace::recording_options{}.bytes_max / config::megabyte;
  bool record_bodies = false;
};

int run_nodes(const run_arguments& arguments) {
  constexpr std::int64_t threads_max = 64;
  constexpr std::int64_t record_limit_mb_max = 1'000'000;
  hold_stop_signals();
  runtime_options options;
  options.plan.settings = arguments.settings();
  if (arguments.threads && (*arguments.threads < 1 || *arguments.threads > threads_max)) {
    throw usage_error{fmt::format("--threads must be from 1 to {}", threads_max)};
  }
  if (arguments.record_limit_mb < 1 || arguments.record_limit_mb > record_limit_mb_max) {
    throw usage_error{fmt::format("--record-limit-mb must be from 1 to {}", record_limit_mb_max)};
  }
  if (arguments.record_bodies && !arguments.record) {
    throw usage_error{"--record-bodies needs --record FILE"};
  }
  options.plan.decoders = static_cast<std::int32_t>(arguments.threads.value_or(0));
  options.plan.until_synced = arguments.until_synced || arguments.until_settled;
  options.plan.until_settled = arguments.until_settled;
  if (arguments.record) {
    options.recording = {*arguments.record, arguments.record_limit_mb * config::megabyte,
                         arguments.record_bodies};
  }
  return run_in_foreground(std::move(options));
}

const registration run_command{
    10, [](command root) {
      const auto arguments = std::make_shared<run_arguments>();
      command line = root.subcommand(
          "run", "Follow nodes and save their blocks and mempools",
          {"dovetail run --node home:127.0.0.1:8333:bch-mainnet",
           "dovetail run --node home:127.0.0.1:bch-mainnet --electrum 50001 --http 8080",
           "dovetail run --config dovetail.toml --until-synced",
           "dovetail run --config dovetail.toml --record sync.trace"});
      arguments->declare(line)
          .flag("--until-synced", arguments->until_synced,
                "Exit 0 once every chain is saved, or 1 naming what is missing")
          .flag("--until-settled", arguments->until_settled,
                "Exit only once the index is merged, the ledger built and PostgreSQL fed too")
          .option("--threads", arguments->threads, "N", "Decoding threads (default: one per core)")
          .option("--record", arguments->record, "FILE", "Write a trace of every actor message")
          .option("--record-limit-mb", arguments->record_limit_mb, "MB",
                  "Stop recording at this size (default: 1000)")
          .flag("--record-bodies", arguments->record_bodies,
                "Keep the bytes of blocks and transactions in the trace")
          .action([arguments] { return run_nodes(*arguments); });
    }};

}  // namespace
}  // namespace dovetail::cli

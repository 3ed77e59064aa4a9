#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <functional>
#include <nlohmann/json.hpp>

#include "messages/chain/text.hpp"
#include "messages/figures.hpp"
#include "storage/maintenance/block_export.hpp"
#include "tools/cli/reading.hpp"
#include "tools/cli/terminal/job_progress.hpp"

namespace dovetail::cli {
namespace {

struct export_options : reading_options {
  std::string target;
  std::optional<std::int64_t> from;
  std::optional<std::int64_t> to;

  bool is_piped() const { return target == "-"; }
};

storage::export_request checked_export(const export_options& options) {
  if (options.target.empty()) throw usage_error{"export needs the name of a new file, or -"};
  if (options.is_piped() && options.json) {
    throw usage_error{"--json needs a FILE, since - gives standard output to the blocks"};
  }
  if (options.is_piped() && ::isatty(STDOUT_FILENO) != 0) {
    throw usage_error{"blocks are binary: name a file, or send the output to a file or a pipe"};
  }
  for (const std::int64_t height : {options.from.value_or(0), options.to.value_or(0)}) {
    if (height < 0 || height > INT32_MAX) throw usage_error{fmt::format("{} is no height", height)};
  }
  if (options.to && options.from > options.to) throw usage_error{"--from cannot be above --to"};
  storage::export_request request{options.node,
                                  static_cast<block_height>(options.from.value_or(0))};
  if (options.to) request.to = static_cast<block_height>(*options.to);
  return request;
}

void report_export(const export_options& options, const storage::block_export& blocks) {
  if (options.json) {
    return print_json({{"file", options.target},
                       {"node_name", blocks.node_name()},
                       {"first_height", blocks.heights().first},
                       {"last_height", blocks.heights().last},
                       {"last_hash", blocks.last_hash().hex()},
                       {"size_bytes", blocks.size_bytes()}});
  }
  const std::string what =
      fmt::format("blocks {} of {} ({})", to_string(blocks.heights()),
                  printable(blocks.node_name()), size_in_words(blocks.size_bytes()));
  options.is_piped() ? print_notice("wrote " + what)
                     : print_line(fmt::format("Wrote {} to {}.", what, printable(options.target)));
}

int run_export(const export_options& options) {
  const storage::export_request request = checked_export(options);
  return run_reading(options, [&](query::reader& source, const query::context& asked) {
    // Half an export is a failure that must be named, even if it is the reader that left.
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
    const storage::block_export blocks{source, request, asked.networks};
    job_progress progress{job_progress::unit::bytes, "exporting"};
    if (options.is_piped()) {
      blocks.write([](byte_view part) { print_text(as_text(part)); }, std::ref(progress));
    } else {
      blocks.write_file(options.target, std::ref(progress), options.settings().disk);
    }
    progress.erase();
    report_export(options, blocks);
  });
}

void declare_export(command root) {
  const auto options = std::make_shared<export_options>();
  command line = root.subcommand(
      "export", "Write a chain's blocks in the form that a node's -loadblock reads",
      {"dovetail export blocks.dat", "dovetail export part2.dat --from 500000 --node home",
       "dovetail export - | bitcoind -loadblock=/dev/stdin"});
  line.required("FILE", options->target, "A file that does not exist yet, or - for standard output")
      .option("--from", options->from, "HEIGHT", "The lowest height (default: 0)")
      .option("--to", options->to, "HEIGHT", "The highest height (default: the tip)");
  options->declare_node(line);
  options->declare(line);
  line.action([options] { return run_export(*options); });
}

const registration export_registration{62, declare_export};

}  // namespace
}  // namespace dovetail::cli

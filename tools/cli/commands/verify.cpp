#include "storage/maintenance/verify.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "messages/chain/text.hpp"
#include "messages/figures.hpp"
#include "tools/cli/database_options.hpp"
#include "tools/cli/terminal/output.hpp"
#include "tools/cli/terminal/verify_progress.hpp"

namespace dovetail::cli {
namespace {

struct verify_options {
  database_options database;
  bool repair = false;
};

std::string verify_verdict(const storage::damage_report& report, bool repaired) {
  if (report.sound()) {
    return fmt::format("No damage in {}, {} and {}.", counted(report.blocks_checked, "block"),
                       counted(report.transactions_checked, "transaction"),
                       counted(report.keys_checked, "index key"));
  }
  if (report.beyond_repair) {
    return "The file cannot be repaired: restore a backup, or sync into a new file.";
  }
  if (repaired) return "The damage is cleared. 'dovetail run' fetches again what was removed.";
  return "The database is damaged. Stop 'dovetail run', then run 'dovetail verify --repair'.";
}

int run_verify(const verify_options& options) {
  const config::settings settings = options.database.settings();
  const auto progress = progress_lines("checking");
  const auto report = options.repair ? storage::repair(settings.database, progress, settings.disk)
                                     : storage::verify(settings.database, progress, settings.disk);
  const bool repaired = options.repair && !report.sound() && !report.beyond_repair;
  if (options.database.json) {
    print_json({{"sound", report.sound()},
                {"repaired", repaired},
                {"repairable", !report.beyond_repair},
                {"block_count", report.blocks_checked},
                {"transaction_count", report.transactions_checked},
                {"key_count", report.keys_checked},
                {"problem_count", report.problem_count},
                {"problems", report.problems}});
  } else {
    for (const std::string& problem : report.problems) print_line(printable(problem));
    if (const auto more = report.problem_count - std::ssize(report.problems); more > 0) {
      print_line(fmt::format("and {} more", more));
    }
    print_line(verify_verdict(report, repaired));
  }
  return report.sound() || repaired ? success : failure;
}

void declare_verify(command root) {
  auto options = std::make_shared<verify_options>();
  command verify = root.subcommand("verify", "Check checksums, links, merkle roots and index keys",
                                   {"dovetail verify", "dovetail verify --db main.db --repair"});
  options->database.declare(verify);
  verify.flag("--repair", options->repair,
              "Clear what is damaged, so that the next run fetches it again");
  verify.action([options] { return run_verify(*options); });
}

const registration verify_registration{60, declare_verify};

}  // namespace
}  // namespace dovetail::cli

#include "storage/maintenance/verify.hpp"

#include <fmt/format.h>

#include <functional>
#include <nlohmann/json.hpp>

#include "messages/chain/text.hpp"
#include "messages/figures.hpp"
#include "storage/maintenance/salvage.hpp"
#include "tools/cli/database_options.hpp"
#include "tools/cli/terminal/job_progress.hpp"
#include "tools/cli/terminal/output.hpp"

namespace dovetail::cli {
namespace {

struct verify_options {
  database_options database;
  bool repair = false;
  std::optional<std::string> into;
};

constexpr std::string_view salvage_advice =
    "'dovetail verify --repair --into NEW' saves every block that still checks into a new file";

void add_outcome(nlohmann::ordered_json& answer, const storage::rescue_outcome& outcome) {
  answer["saved_block_count"] = outcome.blocks_saved;
  answer["unplaced_block_count"] = outcome.blocks_unplaced;
  auto& lost = answer["lost"] = nlohmann::ordered_json::array();
  for (const height_range range : outcome.lost.ranges()) {
    lost.push_back({{"first_height", range.first}, {"last_height", range.last}});
  }
}

void print_losses(const storage::rescue_outcome& outcome) {
  if (outcome.lost.empty()) {
    if (outcome.blocks_unplaced == 0) print_line("No block is known to be lost.");
    return;
  }
  // Every one of them, since they may have to be found elsewhere.
  std::string heights;
  for (const height_range range : outcome.lost.ranges()) {
    heights.append(heights.empty() ? "" : ", ").append(to_string(range));
  }
  print_line(fmt::format("Blocks are lost at these heights: {}.", heights));
  print_line("'dovetail run' fetches them again, from a node that has not pruned them.");
}

void print_repair(const storage::rescue_outcome& outcome) {
  print_line(outcome.blocks_saved == 0
                 ? "The damage is cleared."
                 : fmt::format("The damage is cleared, with {} rebuilt from the stored bytes.",
                               counted(outcome.blocks_saved, "block")));
  print_losses(outcome);
  if (outcome.blocks_unplaced == 0) return;
  print_line(
      fmt::format("Kept aside for want of a height: {}. Let 'dovetail run' fetch the headers, and "
                  "repair again.",
                  counted(outcome.blocks_unplaced, "sound block")));
}

void print_findings(const storage::damage_report& report, bool repaired) {
  for (const std::string& problem : report.problems) print_line(printable(problem));
  if (const auto more = report.problem_count - std::ssize(report.problems); more > 0) {
    print_line(fmt::format("and {} more", more));
  }
  if (report.sound()) {
    print_line(fmt::format("No damage in {}, {} and {}.", counted(report.blocks_checked, "block"),
                           counted(report.transactions_checked, "transaction"),
                           counted(report.keys_checked, "index key")));
  } else if (report.beyond_repair) {
    print_line(fmt::format("The file cannot be repaired in place. {}.", salvage_advice));
  } else if (repaired) {
    print_repair(report.outcome);
  } else {
    print_line(
        "The database is damaged. Stop 'dovetail run', then run 'dovetail verify --repair'.");
  }
}

int run_salvage(const verify_options& options, const std::string& target) {
  if (!options.repair) throw usage_error{"--into needs --repair"};
  if (target.empty()) throw usage_error{"--into needs the name of a new file"};
  const config::settings settings = options.database.settings();
  job_progress progress{job_progress::unit::items, "reading"};
  const storage::rescue_outcome outcome =
      storage::salvage(settings.database, target, std::ref(progress), settings.disk);
  progress.erase();
  if (options.database.json) {
    nlohmann::ordered_json answer{{"file", target}};
    add_outcome(answer, outcome);
    print_json(answer);
    return success;
  }
  print_line(
      fmt::format("Saved {} into {}.", counted(outcome.blocks_saved, "block"), printable(target)));
  print_losses(outcome);
  if (outcome.blocks_unplaced > 0) {
    print_line(fmt::format("Left in the old file for want of a height: {}.",
                           counted(outcome.blocks_unplaced, "sound block")));
  }
  print_line(
      "The old file is unchanged. Move it aside with any -wal and -shm files, and put the new "
      "one in its place.");
  return success;
}

storage::damage_report check_or_repair(const verify_options& options) {
  const config::settings settings = options.database.settings();
  try {
    job_progress progress{job_progress::unit::items, "checking"};
    return options.repair ? storage::repair(settings.database, std::ref(progress), settings.disk)
                          : storage::verify(settings.database, std::ref(progress), settings.disk);
  } catch (const storage::error& problem) {
    // Nothing tells another program's file from a store whose first bytes were overwritten.
    if (std::string_view{problem.what()} == storage::foreign_file(settings.database).what()) {
      print_notice(fmt::format("if this was a Dovetail database, {}", salvage_advice));
    }
    throw;
  }
}

int run_verify(const verify_options& options) {
  if (options.into) return run_salvage(options, *options.into);
  const storage::damage_report report = check_or_repair(options);
  const bool repaired = options.repair && !report.sound() && !report.beyond_repair;
  if (options.database.json) {
    nlohmann::ordered_json answer{{"sound", report.sound()},
                                  {"repaired", repaired},
                                  {"repairable", !report.beyond_repair},
                                  {"block_count", report.blocks_checked},
                                  {"transaction_count", report.transactions_checked},
                                  {"key_count", report.keys_checked},
                                  {"problem_count", report.problem_count},
                                  {"problems", report.problems}};
    if (options.repair) add_outcome(answer, report.outcome);
    print_json(answer);
  } else {
    print_findings(report, repaired);
  }
  return report.sound() || repaired ? success : failure;
}

void declare_verify(command root) {
  auto options = std::make_shared<verify_options>();
  command verify = root.subcommand("verify", "Check checksums, links, merkle roots and index keys",
                                   {"dovetail verify", "dovetail verify --db main.db --repair",
                                    "dovetail verify --repair --into /mnt/spare/dovetail.db"});
  options->database.declare(verify);
  verify.flag("--repair", options->repair, "Rebuild what is damaged from the blocks' stored bytes")
      .option("--into", options->into, "NEW",
              "With --repair: leave the file as it is, and save its sound blocks into a new one");
  verify.action([options] { return run_verify(*options); });
}

const registration verify_registration{60, declare_verify};

}  // namespace
}  // namespace dovetail::cli

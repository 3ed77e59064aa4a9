#include "storage/maintenance/backup.hpp"

#include <fmt/format.h>

#include <functional>
#include <nlohmann/json.hpp>

#include "messages/chain/text.hpp"
#include "tools/cli/database_options.hpp"
#include "tools/cli/terminal/job_progress.hpp"
#include "tools/cli/terminal/output.hpp"

namespace dovetail::cli {
namespace {

struct backup_options {
  database_options database;
  std::string target;
};

int run_backup(const backup_options& options) {
  if (options.target.empty()) throw usage_error{"backup needs the name of a new file"};
  job_progress progress{job_progress::unit::items, "copying"};
  const std::int64_t size =
      storage::backup(options.database.settings().database, options.target, std::ref(progress));
  progress.erase();
  if (options.database.json) {
    print_json({{"file", options.target}, {"size_bytes", size}});
  } else {
    print_line(fmt::format("Wrote {} ({:.1f} MB).", printable(options.target),
                           static_cast<double>(size) / 1e6));
  }
  return success;
}

void declare_backup(command root) {
  auto options = std::make_shared<backup_options>();
  command backup = root.subcommand(
      "backup", "Write a consistent copy of the database, even during a sync",
      {"dovetail backup copy.db", "dovetail backup --db main.db /mnt/backup/main.db"});
  backup.required("FILE", options->target, "Where to write the copy; it must not exist yet");
  options->database.declare(backup);
  backup.action([options] { return run_backup(*options); });
}

const registration backup_registration{61, declare_backup};

}  // namespace
}  // namespace dovetail::cli

#include "tools/rig/product.hpp"

#include <fmt/format.h>

#include <fstream>

namespace dovetail::rig {
namespace {

outcome run_successfully(const arguments& command, std::chrono::milliseconds timeout) {
  auto result = run(command, {}, timeout);
  if (result.status != 0) {
    throw std::runtime_error{fmt::format("`{}` exited with {}:\n{}", fmt::join(command, " "),
                                         result.status, result.err)};
  }
  return result;
}

}  // namespace

arguments dovetail_command(const arguments& words) {
  static const auto binary =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename("dovetail");
  return joined({binary}, words);
}

nlohmann::json dovetail_json(const arguments& words) {
  const auto command = joined(dovetail_command(words), {"--json"});
  return nlohmann::json::parse(run_successfully(command, patience).out);
}

nlohmann::json sql_rows(const std::filesystem::path& database, const std::string& query) {
  return dovetail_json({"sql", query, "--db", database});
}

arguments run_command(const std::filesystem::path& database, const arguments& nodes,
                      const arguments& more) {
  auto command = dovetail_command({"run", "--db", database});
  for (const auto& node : nodes) command.insert(command.end(), {"--node", node});
  return joined(std::move(command), more);
}

outcome sync(const std::filesystem::path& database, const arguments& nodes, const arguments& more,
             std::chrono::milliseconds timeout) {
  return run_successfully(run_command(database, nodes, joined(more, {"--until-synced"})), timeout);
}

arguments with_settings(const std::filesystem::path& database, std::string_view settings) {
  const auto file = std::filesystem::path{database}.replace_extension(".toml");
  std::ofstream{file} << settings << '\n';
  return {"--config", file};
}

std::int64_t stored_bytes(const std::filesystem::path& database) {
  const auto log = database.string() + "-wal";
  const auto log_bytes = std::filesystem::exists(log) ? std::filesystem::file_size(log) : 0;
  return static_cast<std::int64_t>(std::filesystem::file_size(database) + log_bytes);
}

}  // namespace dovetail::rig

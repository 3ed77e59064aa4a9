#include "tools/cli/doctor/host_checks.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "actors/electrum/listening.hpp"
#include "actors/http/listening.hpp"
#include "actors/runtime/descriptors.hpp"
#include "messages/figures.hpp"
#include "storage/postgres/schema.hpp"
#include "storage/read/reader/reader.hpp"
#include "tools/cli/admin_client.hpp"

namespace dovetail::cli {
namespace {

/// Whatever `look` throws is a problem.
void run_check(findings& found, const std::string& check, const std::function<finding()>& look) {
  try {
    found.push_back(look());
    found.back().check = check;
  } catch (const std::runtime_error& failure) {
    found.push_back({check, severity::problem, failure.what()});
  }
}

finding fine(std::string text) { return {.text = std::move(text)}; }

std::filesystem::path folder_of(const std::filesystem::path& file) {
  return std::filesystem::weakly_canonical(std::filesystem::absolute(file)).parent_path();
}

void require_writable(const std::filesystem::path& path) {
  if (::access(path.c_str(), W_OK) != 0)
    throw std::system_error{errno, std::generic_category(), "cannot write to " + path.string()};
}

finding look_at_database(const config::settings& settings, bool& is_running) {
  const std::string name = settings.database.string();
  require_writable(folder_of(settings.database));
  if (!exists(settings.database) ||
      (is_regular_file(settings.database) && is_empty(settings.database)))
    return fine(name + " will be created");
  is_running = ask_running(settings.database, {"status"}).has_value();
  require_writable(settings.database);
  query::reader source{settings.database};
  for (const auto& stored : source.nodes()) {
    const auto node = std::ranges::find(settings.nodes, stored.name, &config::node_settings::name);
    if (node == settings.nodes.end() || node->network.name == stored.network) continue;
    if (stored.chain.tip.height > 0 || !stored.chain.saved.empty()) {
      throw std::runtime_error{fmt::format("{} has node {} on {}: give this one another name", name,
                                           stored.name, stored.network)};
    }
  }
  return fine(name + (is_running ? " is in use by a running Dovetail" : " can be opened"));
}

finding look_at_disk(const std::filesystem::path& database, std::optional<std::int64_t> blocks) {
  // docs/performance.md has the measured file and temporary files, against the blocks.
  constexpr double file_factor = 1.4;
  constexpr double temporary_factor = 1.0;
  const auto free = static_cast<std::int64_t>(space(folder_of(database)).available);
  std::string text = size_in_words(free) + " free";
  if (!blocks)
    return {.level = severity::unknown, .text = text + ", but a chain's size is unknown"};
  const auto times = [&](double factor) {
    return static_cast<std::int64_t>(factor * static_cast<double>(*blocks));
  };
  const auto stored =
      is_regular_file(database) ? static_cast<std::int64_t>(file_size(database)) : 0;
  const std::int64_t growth = std::max<std::int64_t>(times(file_factor) - stored, 0);
  if (growth == 0) return fine(text + "; the file has the chain's size already");
  text += fmt::format("; the file will grow by about {}", size_in_words(growth));
  if (growth > free) {
    return {
        .level = severity::problem,
        .text = text + ": choose another disk, or set keep_blocks or start_height under [scan]"};
  }
  // A file that holds more than the blocks has its ledger, or is about to.
  if (stored > *blocks) return fine(text);
  return {.level = growth + times(temporary_factor) > free ? severity::warning : severity::ok,
          .text = fmt::format("{}, and building the ledger takes {} more for a while", text,
                              size_in_words(times(temporary_factor)))};
}

finding look_at_descriptors(const config::settings& settings) {
  const std::size_t limit = raise_descriptor_limit();
  const auto warnings = quota_warnings(share_descriptors(limit, settings), settings);
  if (warnings.empty())
    return fine(counted(static_cast<std::int64_t>(limit), "file") + " may be open");
  return {.level = severity::warning, .text = fmt::to_string(fmt::join(warnings, ". "))};
}

/// All are held at once, so that two settings with one port are noticed.
void check_ports(const config::settings& settings, bool is_running, findings& found) {
  net::network_thread thread{0};
  std::list<net::listener> held;
  const auto try_port = [&](const std::string& what, const config::endpoint& address,
                            const net::listener_options& options) {
    const std::string place = fmt::format("{} on {}", what, to_string(address));
    try {
      held.emplace_back(thread, options);
      found.push_back({"port", severity::ok, "it can serve " + place});
    } catch (const net::listen_error& failure) {
      const bool is_own =
          is_running && failure.what() == std::generic_category().message(EADDRINUSE);
      found.push_back(is_own
                          ? finding{"port", severity::unknown,
                                    place + " is taken, probably by the running Dovetail"}
                          : finding{"port", severity::problem,
                                    fmt::format("it cannot serve {}: {}", place, failure.what())});
    }
  };
  if (const auto& address = settings.http.listen)
    try_port("HTTP", *address, http::listening_on(settings, 1));
  for (const electrum::entrance& way_in : electrum::entrances_of(settings)) {
    try_port(fmt::format("Electrum by {}", way_in.transport), way_in.address,
             electrum::listening_at(way_in, settings, 1));
  }
}

finding look_at_postgres(const config::postgres_settings& settings) {
  postgres::check_url(settings.url);
  const postgres::latch never;
  postgres::connection server{settings.url, never};
  postgres::enter_schema(server, settings.schema);
  return fine(server.server() + (postgres::has_schema(server, settings.schema)
                                     ? " has Dovetail's tables"
                                     : " takes the login; the tables are still to be made"));
}

}  // namespace

findings check_host(const config::settings& settings, std::optional<std::int64_t> block_bytes) {
  findings found;
  bool is_running = false;
  run_check(found, "database", [&] { return look_at_database(settings, is_running); });
  if (is_directory(folder_of(settings.database)))
    run_check(found, "disk", [&] { return look_at_disk(settings.database, block_bytes); });
  run_check(found, "descriptors", [&] { return look_at_descriptors(settings); });
  check_ports(settings, is_running, found);
  if (settings.postgres)
    run_check(found, "postgres", [&] { return look_at_postgres(*settings.postgres); });
  return found;
}

}  // namespace dovetail::cli

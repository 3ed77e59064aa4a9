#include "tools/cli/doctor/host_checks.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "actors/electrum/listening.hpp"
#include "actors/http/listening.hpp"
#include "actors/runtime/descriptors.hpp"
#include "messages/admin_protocol.hpp"
#include "messages/figures.hpp"
#include "storage/postgres/schema.hpp"
#include "storage/read/reader/reader.hpp"
#include "storage/write/writer.hpp"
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

// As in the systemd unit.
const std::filesystem::path service_config = "/etc/dovetail/dovetail.toml";
const std::filesystem::path service_folder = "/var/lib/dovetail";

std::filesystem::path folder_of(const std::filesystem::path& file) {
  return std::filesystem::weakly_canonical(std::filesystem::absolute(file)).parent_path();
}

/// systemd makes the service's folder when it first starts the unit.
bool awaits_service_folder(const std::filesystem::path& file) {
  return file.parent_path() == service_folder && !exists(service_folder);
}

void require_writable(const std::filesystem::path& path) {
  if (::access(path.c_str(), W_OK) != 0)
    throw std::system_error{errno, std::generic_category(), "cannot write to " + path.string()};
}

/// A folder that is deleted with all that was put in it.
class trial_folder {
public:
  explicit trial_folder(const std::filesystem::path& within) {
    std::string name = within / "dovetail-doctor-XXXXXX";
    if (::mkdtemp(name.data()) == nullptr)
      throw std::system_error{errno, std::generic_category(), "cannot write to " + within.string()};
    path_ = name;
  }
  trial_folder(const trial_folder&) = delete;
  trial_folder& operator=(const trial_folder&) = delete;
  ~trial_folder() {
    std::error_code ignored;
    remove_all(path_, ignored);
  }

  std::filesystem::path operator/(const char* name) const { return path_ / name; }

private:
  std::filesystem::path path_;
};

/// Network and shared file systems often lack locks, shared memory or sockets.
finding try_file_system(const config::settings& settings) {
  const std::filesystem::path folder = folder_of(settings.database);
  const trial_folder trial{folder};
  const std::filesystem::path file = trial / "trial.db";
  storage::writer store{file};
  store.register_node("trial", "trial");
  query::reader{file}.nodes();
  const admin_protocol::socket_path socket{file};
  net::network_thread thread{0};
  try {
    const net::listener admin{thread, {.address = net::unix_address{socket.address()}}};
  } catch (const net::listen_error& failure) {
    throw std::runtime_error{
        fmt::format("{} cannot hold the admin socket: {}", folder.string(), failure.what())};
  }
  std::string text = folder.string() + " takes a store, its lock, its log and the admin socket";
  const std::filesystem::path& temporary = settings.disk.temporary;
  if (temporary.empty()) return fine(text);
  const trial_folder scratch{temporary};
  text += fmt::format(", and {} takes temporary files", temporary.string());
  if (folder == service_folder && !temporary.string().starts_with(service_folder.string()))
    text += " once the unit lists it under ReadWritePaths";
  return fine(text);
}

finding look_at_database(const config::settings& settings, bool& is_running) {
  const std::string name = settings.database.string();
  if (awaits_service_folder(settings.database))
    return fine(name + " will be created when the service first starts");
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

bool share_a_disk(const std::filesystem::path& one, const std::filesystem::path& other) {
  struct stat first {};
  struct stat second {};
  return ::stat(one.c_str(), &first) == 0 && ::stat(other.c_str(), &second) == 0 &&
         first.st_dev == second.st_dev;
}

finding look_at_disk(const config::settings& settings, const chain_sizes& sizes) {
  const std::filesystem::path file =
      awaits_service_folder(settings.database) ? service_folder : settings.database;
  const storage::disk_room room = storage::measure_disk(file, settings.disk.reserve_bytes);
  std::string text = fmt::format("{} free, of which {} are the reserve",
                                 size_in_words(room.free_bytes), size_in_words(room.reserve_bytes));
  if (room.spare_bytes() <= 0)
    return {.level = severity::problem, .text = text + ", so old blocks and the ledger would wait"};
  if (!sizes.block_bytes)
    return {.level = severity::unknown, .text = text + ", but a chain's size is unknown"};
  const storage::disk_estimate needed{*sizes.block_bytes};
  const std::int64_t growth = needed.file_bytes - room.file_bytes;
  if (growth <= 0) return fine(text + "; the file has the chain's size already");
  text += fmt::format("; the file will grow by about {}", size_in_words(growth));
  if (growth > room.spare_bytes() && growth <= room.spare_bytes() + sizes.freed_bytes) {
    return {.level = severity::warning,
            .text = fmt::format("{}, which fits only if the {} that prune_behind frees are on "
                                "this disk",
                                text, size_in_words(sizes.freed_bytes))};
  }
  if (growth > room.spare_bytes()) {
    return {
        .level = severity::problem,
        .text = text + ": choose another disk, or set keep_blocks or start_height under [scan]"};
  }
  text += fmt::format(", and building the ledger takes {} more for a while",
                      size_in_words(needed.temporary_bytes));
  const std::filesystem::path temporary = storage::temporary_folder(file, settings.disk);
  const std::int64_t spare =
      storage::measure_disk(temporary, settings.disk.reserve_bytes).spare_bytes() -
      (share_a_disk(temporary, folder_of(file)) ? growth : 0);
  if (needed.temporary_bytes <= spare) return fine(text);
  return {.level = severity::warning,
          .text = fmt::format("{}, which {} lacks: set temporary under [disk]", text,
                              temporary.string())};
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

std::optional<std::string> service_database(const std::optional<std::string>& config_file) {
  std::error_code absent;
  if (!config_file || !equivalent(*config_file, service_config, absent)) return {};
  return service_folder / "dovetail.db";
}

findings check_host(const config::settings& settings, const chain_sizes& sizes) {
  findings found;
  bool is_running = false;
  run_check(found, "database", [&] { return look_at_database(settings, is_running); });
  if (found.back().level == severity::ok && !awaits_service_folder(settings.database))
    run_check(found, "file system", [&] { return try_file_system(settings); });
  if (is_directory(folder_of(settings.database)) || awaits_service_folder(settings.database))
    run_check(found, "disk", [&] { return look_at_disk(settings, sizes); });
  run_check(found, "descriptors", [&] { return look_at_descriptors(settings); });
  check_ports(settings, is_running, found);
  if (settings.postgres)
    run_check(found, "postgres", [&] { return look_at_postgres(*settings.postgres); });
  return found;
}

}  // namespace dovetail::cli

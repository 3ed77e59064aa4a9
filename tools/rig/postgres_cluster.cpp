#include "tools/rig/postgres_cluster.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <random>

namespace dovetail::rig {
namespace {

constexpr uid_t nobody = 65534;

/// PostgreSQL refuses to run as root.
arguments unprivileged(arguments command) {
  if (::geteuid() != 0) return command;
  return joined({"setpriv", fmt::format("--reuid={}", nobody), fmt::format("--regid={}", nobody),
                 "--clear-groups", "--pdeathsig=KILL"},
                command);
}

std::filesystem::path make_cluster_directory() {
  std::string pattern = std::filesystem::temp_directory_path() / "dovetail-postgres-XXXXXX";
  if (::mkdtemp(pattern.data()) == nullptr ||
      (::geteuid() == 0 && ::chown(pattern.c_str(), nobody, nobody) != 0)) {
    throw std::system_error{errno, std::generic_category(), pattern};
  }
  return pattern;
}

}  // namespace

bool postgres_cluster::is_installed() { return rig::is_installed("initdb"); }

postgres_cluster::postgres_cluster(arguments settings)
    : settings_{std::move(settings)}, directory_{make_cluster_directory()} {
  std::random_device random;
  password_ = fmt::format("secret{:08x}{:08x}", random(), random());
  const auto password_file = directory_ / "password";
  std::ofstream{password_file} << password_;
  permissions(password_file, std::filesystem::perms::others_read,
              std::filesystem::perm_options::add);
  run_tool({"initdb", "--pgdata", data(), "--username", superuser, "--pwfile", password_file,
            "--auth=scram-sha-256", "--encoding=UTF8", "--no-locale", "--no-sync"});
  start();
}

postgres_cluster::postgres_cluster(const postgres_cluster& primary, arguments settings)
    : settings_{std::move(settings)},
      directory_{make_cluster_directory()},
      password_{primary.password_} {
  run_tool({"pg_basebackup", "--pgdata", data(), "--dbname", primary.url(), "--write-recovery-conf",
            "--checkpoint=fast", "--no-sync"});
  start();
}

postgres_cluster::~postgres_cluster() {
  if (process_) {
    signal(SIGCONT);
    // Unlike SIGKILL, this lets it free its shared memory.
    process_->stop(SIGQUIT);
  }
  std::error_code ignored;
  remove_all(directory_, ignored);
}

void postgres_cluster::run_tool(const arguments& command) const {
  const outcome ended = run(unprivileged(command), {.directory = directory_});
  if (ended.status != 0) throw std::runtime_error{command.front() + " failed:\n" + ended.err};
}

void postgres_cluster::start() {
  arguments command{"postgres", "-D", data(), "-h", "127.0.0.1", "-p", std::to_string(port())};
  for (const auto& setting :
       joined({"unix_socket_directories=", "dynamic_shared_memory_type=mmap"}, settings_)) {
    command.insert(command.end(), {"-c", setting});
  }
  // It refuses to start until the processes of one that was killed are gone.
  const bool is_up = wait_until([&] {
    if (!process_ || !process_->running())
      process_.emplace(unprivileged(command), launch_options{.directory = directory_});
    return process_->err().find("database system is ready to accept") != std::string::npos;
  });
  if (!is_up) throw std::runtime_error{"PostgreSQL did not start:\n" + process_->err()};
}

void postgres_cluster::stop() {
  process_->stop(SIGINT);
  process_.reset();
}

void postgres_cluster::crash() {
  signal(SIGKILL);
  process_->wait();
  process_.reset();
}

void postgres_cluster::signal(int number) {
  if (!process_->running()) return;
  // Stopped first, so that it neither starts nor reaps a child while they are listed.
  process_->signal(SIGSTOP);
  std::ifstream children{fmt::format("/proc/{0}/task/{0}/children", process_->pid())};
  for (pid_t child = 0; children >> child;) ::kill(child, number);
  process_->signal(number);
}

std::string postgres_cluster::url(std::string_view database, std::string_view user) const {
  return fmt::format("postgresql://{}:{}@127.0.0.1:{}/{}", user, password_, port(), database);
}

bool connection_pool::is_installed() { return rig::is_installed("pgbouncer"); }

connection_pool::connection_pool(const postgres_cluster& server, std::string_view mode) {
  const std::uint16_t port = simnode::local_port(port_);
  url_ = fmt::format("postgresql://{}:{}@127.0.0.1:{}/postgres", postgres_cluster::superuser,
                     server.password(), port);
  const auto directory = server.data().parent_path();
  const auto settings = directory / "pool.ini";
  const auto users = directory / "pool.users";
  std::ofstream{users} << fmt::format(R"("{}" "{}")", postgres_cluster::superuser,
                                      server.password());
  std::ofstream{settings} << fmt::format(
      "[databases]\n* = host=127.0.0.1 port={}\n[pgbouncer]\nlisten_addr = 127.0.0.1\n"
      "listen_port = {}\nunix_socket_dir =\nauth_type = scram-sha-256\nauth_file = {}\n"
      "pool_mode = {}\nserver_round_robin = 1\n",
      server.port(), port, users.string(), mode);
  for (const auto& file : {settings, users})
    permissions(file, std::filesystem::perms::others_read, std::filesystem::perm_options::add);
  process_.emplace(unprivileged({"pgbouncer", settings}), launch_options{.directory = directory});
  if (!wait_until([&] { return process_->err().find("process up") != std::string::npos; }))
    throw std::runtime_error{"PgBouncer did not start:\n" + process_->err()};
}

}  // namespace dovetail::rig

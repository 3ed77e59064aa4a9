#pragma once

#include "tools/rig/child_process.hpp"

namespace dovetail::rig {

/// A PostgreSQL server of its own, in a temporary directory, on a loopback port, with a password
/// for every user. Under root it runs as `nobody`.
class postgres_cluster {
public:
  static constexpr const char* superuser = "admin";

  static bool is_installed();

  /// Makes and starts one. Each of `settings` is "name=value".
  explicit postgres_cluster(arguments settings = {});
  /// Makes and starts a streaming standby of `primary`.
  postgres_cluster(const postgres_cluster& primary, arguments settings);
  postgres_cluster(const postgres_cluster&) = delete;
  postgres_cluster& operator=(const postgres_cluster&) = delete;
  ~postgres_cluster();

  /// Waits until it accepts connections.
  void start();
  /// A clean shutdown.
  void stop();
  /// SIGKILL for all its processes.
  void crash();
  /// SIGSTOP, SIGCONT or SIGKILL, to all its processes.
  void signal(int number);

  std::uint16_t port() const { return simnode::local_port(port_); }
  /// The superuser's. It is new for each primary.
  const std::string& password() const { return password_; }
  std::string url(std::string_view database = "postgres", std::string_view user = superuser) const;
  std::filesystem::path data() const { return directory_ / "data"; }

private:
  void run_tool(const arguments& command) const;

  arguments settings_;
  std::filesystem::path directory_;
  std::string password_;
  simnode::descriptor port_ = simnode::reserve_port();
  std::optional<child_process> process_;
};

/// PgBouncer in front of a cluster, for its superuser, on a loopback port.
class connection_pool {
public:
  static bool is_installed();

  /// `mode` is its `pool_mode`. It hands out its idle connections in turn.
  connection_pool(const postgres_cluster& server, std::string_view mode);

  const std::string& url() const { return url_; }

private:
  simnode::descriptor port_ = simnode::reserve_port();
  std::string url_;
  std::optional<child_process> process_;
};

}  // namespace dovetail::rig

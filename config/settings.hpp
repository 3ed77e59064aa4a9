#pragma once

#include <algorithm>
#include <chrono>
#include <filesystem>

#include "config/disk_settings.hpp"
#include "messages/chain/network.hpp"

namespace dovetail::config {

/// "mb" in every setting.
inline constexpr std::int64_t megabyte = 1'000'000;
inline constexpr std::size_t nodes_max = 64;

struct endpoint {
  /// A name or a literal address, without brackets.
  std::string host;
  std::uint16_t port = 0;
};

/// "host:port", with brackets around an IPv6 address.
std::string to_string(const endpoint& address);

/// Any part of it may be secret, so none goes into a message, a log line or an error.
struct rpc_settings {
  endpoint address;
  std::string path = "/";
  /// Either this, or the user and password.
  std::filesystem::path cookie;
  std::string user;
  std::string password;
};

struct node_settings {
  std::string name;
  endpoint address;
  dovetail::network network;
  bool pruned = false;
  std::optional<rpc_settings> rpc;
  /// Nothing is ever broadcast to it by P2P.
  bool rpc_only = false;
  /// The node is told to delete the blocks that are safe in the store.
  bool prune_behind = false;
};

enum class scan_order { oldest_first, newest_first };

struct buffer_settings {
  std::int64_t target_bytes = 256 * megabyte;
};

struct scan_settings {
  block_height chunk_blocks = 1000;
  block_height recent_blocks = 288;
  scan_order tails_order = scan_order::oldest_first;
  block_height start_height = 0;
  /// 0 keeps all.
  block_height keep_blocks = 0;

  /// The lowest height that is wanted of a chain with this tip.
  block_height floor_under(block_height tip) const {
    return std::max(start_height, keep_blocks > 0 ? tip + 1 - keep_blocks : 0);
  }
};

struct download_settings {
  std::chrono::milliseconds stall{2'000};
  std::chrono::milliseconds give_up{30'000};
};

struct mempool_settings {
  std::chrono::milliseconds reconcile{60'000};
  std::chrono::hours history{24 * 7};
};

struct broadcast_settings {
  /// Satoshis per 1,000 virtual bytes. Unset, the cap is the one that the nodes have by default.
  std::optional<std::int64_t> max_fee_rate;
  bool allow_unknown_fee = false;
};

/// The IPv6 addresses that begin with some bits. An IPv4 address is mapped to `::ffff:a.b.c.d`.
struct address_range {
  std::array<std::uint8_t, 16> first{};
  int bits = 128;
};

struct client_settings {
  /// Their `X-Forwarded-For` is believed.
  std::vector<address_range> proxies;
  /// They have no limits by address, like loopback.
  std::vector<address_range> unlimited;
};

struct http_settings {
  std::optional<endpoint> listen;
  /// Names, in order of preference. Empty for all, in the order of the settings.
  std::vector<std::string> nodes;
  /// The sites whose pages may call it besides those on this machine, or "*".
  std::vector<std::string> origins;
  /// Whether authchains and unspent filters answer on a chain with missing blocks.
  bool allow_partial = false;
  bool broadcast = true;
  /// Every connection starts with a PROXY header, in which a load balancer names the client.
  bool proxy_protocol = false;
};

/// The Electrum server of one network.
struct electrum_settings {
  /// Names on one network, in order of preference. Empty for all nodes, also those added later.
  std::vector<std::string> nodes;
  std::optional<endpoint> tcp;
  std::optional<endpoint> tls;
  std::optional<endpoint> ws;
  std::optional<endpoint> wss;
  std::filesystem::path certificate;
  std::filesystem::path key;
  /// Whether scripts are answered for on a chain with missing blocks.
  bool allow_partial = false;
  bool broadcast = true;
  /// These two are as in `http_settings`.
  bool proxy_protocol = false;
  std::vector<std::string> origins;
  /// What `server.version` and `server.banner` say; empty for Dovetail's own words.
  std::string server_name;
  std::string banner;
  std::string donation_address;
};

struct postgres_settings {
  /// It may hold a password, so it goes into no message, log line or error.
  std::string url;
  std::string schema = "public";
};

struct webhook_settings {
  /// Its place in the stream is stored under this.
  std::string name;
  /// Its login, path and query may be secret, so it goes into no message, log line or error.
  std::string url;
  /// Its scheme, host and port, which may be shown.
  std::string server;
  /// People put a secret or a key in place of a file's name, so these are not shown either.
  std::filesystem::path secret_file;
  std::filesystem::path wallet_file;
  std::filesystem::path address_file;
  /// Certificates to trust in place of the system's.
  std::filesystem::path ca_file;
  std::int64_t from = 0;
  std::int64_t confirmations = 0;
  std::optional<std::int64_t> gap;
  std::optional<std::int64_t> through;
  bool spends = false;
  bool tips = false;
  /// Names on one network, in order of preference. Empty for all.
  std::vector<std::string> nodes;
};

/// The file, environment and flags, merged and checked.
struct settings {
  std::filesystem::path database = "dovetail.db";
  std::vector<node_settings> nodes;
  /// Built-in and user-defined, with adjustments applied.
  std::vector<network> networks;
  buffer_settings buffer;
  scan_settings scan;
  download_settings download;
  mempool_settings mempool;
  broadcast_settings broadcast;
  disk_settings disk;
  client_settings clients;
  http_settings http;
  std::vector<electrum_settings> electrum;
  std::optional<postgres_settings> postgres;
  std::vector<webhook_settings> webhooks;
};

}  // namespace dovetail::config

#include "config/file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "config/clients.hpp"
#include "config/electrum.hpp"
#include "config/networks.hpp"
#include "config/nodes.hpp"
#include "config/postgres.hpp"
#include "config/rpc.hpp"
#include "config/toml_section.hpp"
#include "config/webhooks.hpp"
#include "messages/chain/text.hpp"

namespace dovetail::config {
namespace {

constexpr std::size_t network_name_bytes_max = 64;
constexpr std::size_t address_prefix_bytes_max = 20;

const toml_schema& file_schema() {
  static const toml_schema schema{
      {"[[node]]",
       {"name", "address", "network", "pruned", "rpc", "rpc_cookie", "rpc_user", "rpc_password",
        "rpc_only", "prune_behind"}},
      {"",
       {"database", "node", "buffer", "scan", "download", "mempool", "broadcast", "disk", "clients",
        "http", "electrum", "postgres", "webhook", "network"}},
      {"[buffer]", {"target_mb"}},
      {"[scan]", {"chunk_blocks", "recent_blocks", "tails_order", "start_height", "keep_blocks"}},
      {"[download]", {"stall_seconds", "give_up_seconds"}},
      {"[mempool]", {"reconcile_seconds", "history_days"}},
      {"[broadcast]", {"max_fee_rate", "allow_unknown_fee"}},
      {"[disk]", {"reserve_mb", "temporary"}},
      {"[clients]", {"proxies", "unlimited"}},
      {"[http]", {"listen", "nodes", "origins", "allow_partial", "broadcast", "proxy_protocol"}},
      {"[[electrum]]",
       {"nodes", "tcp", "tls", "ws", "wss", "certificate", "key", "allow_partial", "broadcast",
        "proxy_protocol", "origins", "server_name", "banner", "donation_address"}},
      {"[postgres]", {"url", "schema"}},
      {"[[webhook]]",
       {"name", "url", "secret_file", "wallet", "addresses", "ca_file", "from", "confirmations",
        "gap", "through", "spends", "tips", "nodes"}},
      {"[network.NAME]",
       {"family", "magic", "genesis_hash", "default_port", "max_block_mb", "max_tip_age_hours",
        "p2pkh_version", "p2sh_version", "address_prefix"}}};
  return schema;
}

template <class Integer>
void read_integer(const toml_section& section, std::string_view key, Integer& target, double least,
                  double most) {
  section.read(key, [&](std::string_view text) {
    target = static_cast<Integer>(parse_number(text, {least, most}));
  });
}

void read_seconds(const toml_section& section, std::string_view key,
                  std::chrono::milliseconds& target, double least, double most) {
  section.read(key, [&](std::string_view text) {
    target =
        std::chrono::milliseconds{std::llround(parse_number(text, {least, most, false}) * 1e3)};
  });
}

void read_tuning(const toml_section& root, settings& result) {
  root.table("buffer").read("target_mb", [&](std::string_view text) {
    result.buffer.target_bytes = parse_megabytes(text, buffer_mb_range);
  });

  const toml_section scan = root.table("scan");
  read_integer(scan, "chunk_blocks", result.scan.chunk_blocks, 1, 1e6);
  read_integer(scan, "recent_blocks", result.scan.recent_blocks, 0, 1e6);
  read_integer(scan, "start_height", result.scan.start_height, 0, 1e9);
  read_integer(scan, "keep_blocks", result.scan.keep_blocks, 0, 1e9);
  scan.read("tails_order", [&](std::string_view text) {
    result.scan.tails_order =
        static_cast<scan_order>(parse_choice(text, {"oldest-first", "newest-first"}));
  });

  const toml_section download = root.table("download");
  read_seconds(download, "stall_seconds", result.download.stall, 0.05, 300);
  read_seconds(download, "give_up_seconds", result.download.give_up, 0.1, 86'400);

  const toml_section mempool = root.table("mempool");
  read_seconds(mempool, "reconcile_seconds", result.mempool.reconcile, 0.1, 86'400);
  mempool.read("history_days", [&](std::string_view text) {
    result.mempool.history = std::chrono::days{std::lround(parse_number(text, {0, 36'500}))};
  });

  const toml_section broadcast = root.table("broadcast");
  broadcast.read("max_fee_rate", [&](std::string_view text) {
    result.broadcast.max_fee_rate = std::llround(parse_number(text, {0.00001, 1, false}) * 1e8);
  });
  broadcast.read_boolean("allow_unknown_fee", result.broadcast.allow_unknown_fee);
}

disk_settings read_disk(const toml_section& section, const std::filesystem::path& folder) {
  disk_settings disk;
  section.read("reserve_mb", [&](std::string_view text) {
    disk.reserve_bytes = parse_megabytes(text, {0, 1e8, false});
  });
  section.read("temporary",
               [&](std::string_view text) { disk.temporary = folder / parse_file_name(text); });
  return disk;
}

void read_http(const toml_section& http, settings& result) {
  result.http.nodes = http.list("nodes");
  result.http.origins = read_origins(http);
  http.read("listen", [&](const std::string& text) { result.http.listen = parse_listen(text); });
  http.read_boolean("allow_partial", result.http.allow_partial);
  http.read_boolean("broadcast", result.http.broadcast);
  http.read_boolean("proxy_protocol", result.http.proxy_protocol);
}

bool is_lower_word(std::string_view text, std::size_t bytes_max, std::string_view also_allowed) {
  return !text.empty() && text.size() <= bytes_max && std::ranges::all_of(text, [&](char c) {
    return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') ||
           also_allowed.find(c) != std::string_view::npos;
  });
}

void read_network_keys(const toml_section& section, network& net) {
  section.read("family", [&](std::string_view text) {
    net.family = static_cast<chain_family>(parse_choice(text, {"bch", "btc", "ltc"}));
  });
  section.read("magic", [&](std::string_view text) {
    const auto magic = parse_magic(text);
    if (!magic) throw error{"expected 8 hex digits, as in \"e3e1f3e8\", not " + in_quotes(text)};
    if (std::exchange(net.magic, *magic) != *magic) net.landmark_prefix.clear();
  });
  section.read("genesis_hash", [&](std::string_view text) {
    const auto genesis = hash256::parse(text);
    if (!genesis) throw error{"expected 64 hex digits, not " + in_quotes(text)};
    if (std::exchange(net.genesis, *genesis) != *genesis) net.landmark_prefix.clear();
  });
  read_integer(section, "default_port", net.default_port, 1, 65'535);
  section.read("max_block_mb", [&](std::string_view text) {
    net.max_block_bytes = parse_megabytes(text, block_mb_range);
  });
  read_integer(section, "max_tip_age_hours", net.max_tip_age_hours, 0, 1e6);
  read_integer(section, "p2pkh_version", net.p2pkh_version, 0, 255);
  section.read("p2sh_version", [&](std::string_view text) {
    net.p2sh_versions = {static_cast<std::uint8_t>(parse_number(text, {0, 255}))};
  });
  section.read("address_prefix", [&](std::string_view text) {
    net.address_prefix = to_lower(text);
    if (!is_lower_word(net.address_prefix, address_prefix_bytes_max, "")) {
      throw error{fmt::format("expected 1 to {} letters and digits, not {}",
                              address_prefix_bytes_max, in_quotes(text))};
    }
  });
  if (std::ranges::count(net.p2sh_versions, net.p2pkh_version) > 0) {
    throw error{section.place() + ": p2pkh_version and p2sh_version must differ"};
  }
}

/// A network that is not built in starts as its family's regtest.
network new_network(const std::string& name, const toml_section& section) {
  if (!is_lower_word(name, network_name_bytes_max, "-_") || name.ends_with(pruned_suffix)) {
    throw error{fmt::format(
        "{}: a network's name has 1 to {} letters, digits, - and _, and does not end in {}",
        section.place(), network_name_bytes_max, pruned_suffix)};
  }
  if (!section.text("magic") || !section.text("genesis_hash")) {
    const auto names = network_names(builtin_networks());
    const std::string likely =
        find_network("bch-" + name) != nullptr ? "bch-" + name : likely_spelling(name, names);
    throw error{fmt::format("{}: a network that is not built in needs magic and genesis_hash{}",
                            section.place(),
                            likely.empty() ? "" : "; did you mean \"" + likely + "\"?")};
  }
  const network* model = find_network(section.text("family").value_or("bch") + "-regtest");
  network net = model != nullptr ? *model : network{};
  net.name = name;
  net.default_port = 0;
  return net;
}

void read_networks(const toml_section& root, std::vector<network>& networks) {
  std::set<std::string> seen;
  for (const auto& [written_name, section] : root.named("network")) {
    const std::string name = to_lower(written_name);
    if (!seen.insert(name).second) {
      throw error{section.place() + ": duplicate network name; letter case does not count"};
    }
    if (find_network(name, networks) == nullptr) networks.push_back(new_network(name, section));
    read_network_keys(section, *std::ranges::find(networks, name, &network::name));
  }
}

std::optional<rpc_settings> read_rpc(const toml_section& section,
                                     const std::filesystem::path& folder) {
  std::optional<rpc_settings> rpc;
  section.read("rpc", [&](std::string_view text) { rpc = parse_rpc_url(text); });
  const auto read_login = [&](std::string_view key, auto rpc_settings::*part, const auto& parse) {
    section.read(key, [&](const std::string& text) {
      if (!rpc) throw error{"it needs rpc, the address of the node's RPC port"};
      if (!((*rpc).*part).empty()) throw error{"it is also given in rpc"};
      (*rpc).*part = parse(text);
    });
  };
  read_login("rpc_cookie", &rpc_settings::cookie,
             [&](std::string_view text) { return folder / parse_file_name(text); });
  read_login("rpc_user", &rpc_settings::user, std::identity{});
  read_login("rpc_password", &rpc_settings::password, std::identity{});
  if (rpc) located(section.place("rpc"), [&] { check_rpc_login(*rpc); });
  return rpc;
}

void read_node(const toml_section& section, const std::filesystem::path& folder, settings& result) {
  node_settings node;
  section.require("name", [&](std::string_view text) { set_node_name(node, text); });
  section.require("address", [&](std::string_view text) { set_node_address(node, text); });
  section.require("network",
                  [&](std::string_view text) { set_node_network(node, text, result.networks); });
  section.read("pruned", [&](std::string_view text) {
    const bool pruned = parse_boolean(text);
    if (node.pruned && !pruned) throw error{"it is false, but the network ends in -pruned"};
    node.pruned = pruned;
  });
  node.rpc = read_rpc(section, folder);
  section.read("rpc_only", [&](std::string_view text) {
    node.rpc_only = parse_boolean(text);
    if (node.rpc_only && !node.rpc) throw error{"it needs rpc, the address of the node's RPC port"};
  });
  section.read("prune_behind",
               [&](std::string_view text) { node.prune_behind = parse_boolean(text); });
  located(section.place("address"), [&] { complete_node(node); });
  located(section.place("name"), [&] { add_node(result.nodes, node); });
}

}  // namespace

std::vector<std::string> apply_file(const std::filesystem::path& path, settings& result) {
  const toml_section root = toml_section::open(path, file_schema());
  root.read("database", [&](std::string_view text) {
    check_is_no_postgres_url(text);
    result.database = parse_file_name(text);
  });
  result.database = path.parent_path() / result.database;
  read_tuning(root, result);
  result.disk = read_disk(root.table("disk"), path.parent_path());
  result.clients = read_clients(root.table("clients"));
  read_http(root.table("http"), result);
  read_networks(root, result.networks);
  for (const toml_section& section : root.repeated("node"))
    read_node(section, path.parent_path(), result);
  result.postgres = read_postgres(root.table("postgres"));
  result.webhooks = read_webhooks(root.repeated("webhook"), path.parent_path());
  std::vector<std::string> electrum_places;
  for (const toml_section& section : root.repeated("electrum")) {
    result.electrum.push_back(read_electrum(section, path.parent_path()));
    electrum_places.push_back(section.place());
  }
  return electrum_places;
}

}  // namespace dovetail::config

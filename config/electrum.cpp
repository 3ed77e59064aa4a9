#include "config/electrum.hpp"

#include <fmt/format.h>

#include <map>

#include "config/clients.hpp"
#include "config/nodes.hpp"
#include "messages/chain/text.hpp"

namespace dovetail::config {
namespace {

constexpr std::size_t label_bytes_max = 200;
constexpr std::size_t banner_bytes_max = 16'000;

struct transport {
  const char* key;
  std::optional<endpoint> electrum_settings::*address;
  bool encrypted;
};

constexpr std::array<transport, 4> transports{{{"tcp", &electrum_settings::tcp, false},
                                               {"tls", &electrum_settings::tls, true},
                                               {"ws", &electrum_settings::ws, false},
                                               {"wss", &electrum_settings::wss, true}}};

std::string parse_label(const std::string& text) {
  if (text.size() > label_bytes_max || printable(text) != text) {
    throw error{fmt::format("expected one line of at most {} bytes, not {}", label_bytes_max,
                            in_quotes(text))};
  }
  return text;
}

void read_transports(const toml_section& section, electrum_settings& server) {
  for (const transport& each : transports) {
    section.read(each.key, [&](const std::string& text) {
      server.*each.address = parse_listen(text);
      if (each.encrypted && (server.certificate.empty() || server.key.empty())) {
        throw error{"it needs both certificate and key, the names of PEM files"};
      }
    });
  }
}

const node_settings& node_called(const std::string& name, const std::vector<node_settings>& nodes) {
  const auto found = std::ranges::find(nodes, name, &node_settings::name);
  if (found != nodes.end()) return *found;
  std::vector<std::string> names(nodes.size());
  std::ranges::transform(nodes, names.begin(), &node_settings::name);
  throw error{fmt::format("no node is called {}; {}", in_quotes(name), suggestion(name, names))};
}

/// Returns the name of their network.
std::string check_nodes(std::vector<std::string> names, const std::vector<node_settings>& nodes) {
  if (names.empty()) {
    for (const node_settings& node : nodes) names.push_back(node.name);
  }
  const node_settings& first = node_called(names.front(), nodes);
  for (const std::string& name : names) {
    if (std::ranges::count(names, name) > 1) {
      throw error{fmt::format("nodes has {} twice", in_quotes(name))};
    }
    const std::string& other = node_called(name, nodes).network.name;
    if (other == first.network.name) continue;
    throw error{fmt::format(
        "a server has one network, but {0} is on {1} and {2} on {3}; give each network an "
        "[[electrum]] table, with a list such as nodes = [{0}]",
        in_quotes(first.name), first.network.name, in_quotes(name), other)};
  }
  return first.network.name;
}

/// `users` has the setting that took each address so far.
void claim_addresses(const electrum_settings& server, std::map<std::string, std::string>& users) {
  if (std::ranges::none_of(
          transports, [&](const transport& each) { return (server.*each.address).has_value(); })) {
    throw error{"it needs an address in tcp, tls, ws or wss, as in tcp = \"127.0.0.1:50001\""};
  }
  for (const transport& each : transports) {
    const auto& address = server.*each.address;
    if (!address || address->port == 0) continue;
    const auto [user, is_new] =
        users.try_emplace(to_lower(to_string(*address)), fmt::format("electrum.{}", each.key));
    if (is_new) continue;
    throw error{fmt::format("{} has the address {}, and so has {}; give each its own port",
                            each.key, user->first, user->second)};
  }
}

}  // namespace

electrum_settings read_electrum(const toml_section& section, const std::filesystem::path& folder) {
  electrum_settings server;
  server.nodes = section.list("nodes");
  section.read("certificate",
               [&](std::string_view text) { server.certificate = folder / parse_file_name(text); });
  section.read("key", [&](std::string_view text) { server.key = folder / parse_file_name(text); });
  read_transports(section, server);
  server.origins = read_origins(section);
  section.read_boolean("allow_partial", server.allow_partial);
  section.read_boolean("broadcast", server.broadcast);
  section.read_boolean("proxy_protocol", server.proxy_protocol);
  section.read("server_name",
               [&](const std::string& text) { server.server_name = parse_label(text); });
  section.read("donation_address",
               [&](const std::string& text) { server.donation_address = parse_label(text); });
  section.read("banner", [&](const std::string& text) {
    if (text.size() > banner_bytes_max) {
      throw error{fmt::format("it is over {} bytes long", banner_bytes_max)};
    }
    server.banner = text;
  });
  return server;
}

void complete_electrum(settings& result, const std::vector<std::string>& places) {
  std::map<std::string, std::string> users;
  if (result.http.listen) users.emplace(to_lower(to_string(*result.http.listen)), "http.listen");
  for (const std::string& name : result.http.nodes)
    located("http.nodes", [&] { node_called(name, result.nodes); });
  std::vector<std::string> networks;
  for (std::size_t i = 0; i < result.electrum.size(); ++i) {
    located(places.at(i), [&] {
      claim_addresses(result.electrum[i], users);
      networks.push_back(check_nodes(result.electrum[i].nodes, result.nodes));
      if (std::ranges::count(networks, networks.back()) > 1) {
        throw error{fmt::format("{} already has a server; one table can set tcp, tls, ws and wss",
                                networks.back())};
      }
    });
  }
}

}  // namespace dovetail::config

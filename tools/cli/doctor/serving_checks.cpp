#include "tools/cli/doctor/serving_checks.hpp"

#include <fmt/format.h>

#include <boost/asio/ip/address.hpp>

#include "actors/electrum/listening.hpp"
#include "actors/runtime/serving_advice.hpp"
#include "messages/electrum/limits.hpp"

namespace dovetail::cli {
namespace {

bool is_on_loopback(const config::endpoint& listen) {
  boost::system::error_code is_a_name;
  const auto address = boost::asio::ip::make_address(listen.host, is_a_name);
  return is_a_name ? listen.host == "localhost" : address.is_loopback();
}

/// Files that cannot be used at all are reported with the port that needs them.
void check_certificate(const config::electrum_settings& server, findings& found) {
  if (!server.tls && !server.wss) return;
  try {
    const auto faults = net::certificate_faults({server.certificate, server.key});
    for (const std::string& fault : faults)
      found.push_back({"certificate", severity::warning, fault});
    if (faults.empty())
      found.push_back({"certificate", severity::ok,
                       server.certificate.string() + " is valid, and fits its key"});
  } catch (const net::listen_error&) {
    return;
  }
}

/// Docker and Podman each leave one of these files, and can hide all clients behind their bridge.
void check_bridge(const config::settings& settings, findings& found) {
  if (!settings.clients.unlimited.empty() ||
      (!std::filesystem::exists("/.dockerenv") && !std::filesystem::exists("/run/.containerenv"))) {
    return;
  }
  for (const electrum::entrance& way_in : electrum::entrances_of(settings)) {
    if (is_on_loopback(way_in.address) || settings.electrum[way_in.server].proxy_protocol) continue;
    found.push_back(
        {"clients", severity::warning,
         fmt::format(
             "in a container, all wallets may seem to come from the bridge's address, which may "
             "have only {} connections: list it under [clients] as unlimited",
             electrum::limits::connections_per_address)});
    return;
  }
}

}  // namespace

void check_serving(const config::settings& settings, findings& found) {
  if (const auto why = why_no_wallet_is_served(settings))
    found.push_back({"wallets", severity::problem, *why});
  for (const config::electrum_settings& server : settings.electrum)
    check_certificate(server, found);
  check_bridge(settings, found);
  if (const auto& listen = settings.http.listen;
      listen && !is_on_loopback(*listen) && settings.http.broadcast) {
    found.push_back(
        {"broadcast", severity::warning,
         fmt::format(
             "HTTP on {} has no password, so whoever reaches it can broadcast through your nodes: "
             "listen on loopback behind a proxy, or set broadcast = false under [http]",
             to_string(*listen))});
  }
}

}  // namespace dovetail::cli

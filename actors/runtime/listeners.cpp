#include "actors/runtime/listeners.hpp"

#include "actors/electrum/listening.hpp"
#include "actors/http/listening.hpp"
#include "actors/runtime/descriptors.hpp"
#include "actors/runtime/serving_advice.hpp"

namespace dovetail {
namespace {

net::event_sink sink_for(client_events post, std::int32_t listener = 0) {
  return [post = std::move(post), listener](std::shared_ptr<const net::event> event) {
    post(msg::client_event{{std::move(event)}, listener});
  };
}

net::listener_options admin_listening_on(const std::string& path, std::size_t connections) {
  return {.address = net::unix_address{path},
          .limits = {.connections = connections,
                     .message_bytes = admin_protocol::request_bytes_max,
                     .unsent_messages = 1,
                     .idle_time = 5s,
                     .transfer_time = 60s},
          .word_refusal = [](net::refusal kind, const std::string& why) {
            return admin_protocol::line_of(kind == net::refusal::busy
                                               ? admin_protocol::lateness(why)
                                               : admin_protocol::refusal(why, 2));
          }};
}

}  // namespace

listeners::listeners(const config::settings& settings, std::shared_ptr<storage::reader_gate> gate,
                     surroundings& world)
    : admin_path_{settings.database} {
  world.reads = &pool_.emplace(settings.database, std::move(gate), read_limits_for(settings));
  world.allowances = &allowances_;
  if (const auto why = why_no_wallet_is_served(settings)) spdlog::warn("{}", *why);
  const client_quota quota = share_descriptors(raise_descriptor_limit(), settings);
  for (const std::string& warning : quota_warnings(quota, settings)) spdlog::warn("{}", warning);
  if (settings.http.listen) {
    listen_for_http(settings, quota.http);
    world.serve_http = [this](client_events post) {
      return http_->attach(sink_for(std::move(post)));
    };
  }
  if (!settings.electrum.empty()) {
    listen_for_electrum(settings, quota.electrum);
    world.serve_electrum = [this](const client_events& post) {
      std::vector<std::shared_ptr<net::server_port>> ports;
      for (net::listener& each : electrum_)
        ports.push_back(each.attach(sink_for(post, static_cast<std::int32_t>(ports.size()))));
      return ports;
    };
  }
  try {
    admin_.emplace(network_, admin_listening_on(admin_path_.address(), quota.admin));
  } catch (const net::listen_error& failure) {
    throw std::runtime_error{
        fmt::format("cannot create {}-admin: {}", settings.database.string(), failure.what())};
  }
  world.serve_admin = [this](client_events post) {
    admin_port_.reset();
    return admin_port_ = admin_->attach(sink_for(std::move(post)));
  };
}

void listeners::listen_for_http(const config::settings& settings, std::size_t connections) {
  const config::endpoint& address = *settings.http.listen;
  try {
    const auto options = http::listening_on(settings, connections);
    http_address_ = {address.host, http_.emplace(network_, options).port()};
  } catch (const net::listen_error& failure) {
    throw std::runtime_error{
        fmt::format("cannot listen on {}: {}; change --http, or listen under [http]",
                    to_string(address), failure.what())};
  }
}

void listeners::listen_for_electrum(const config::settings& settings, std::size_t connections) {
  for (const electrum::entrance& way_in : electrum::entrances_of(settings)) {
    try {
      const net::listener& made =
          electrum_.emplace_back(network_, electrum::listening_at(way_in, settings, connections));
      electrum_addresses_.push_back(fmt::format(
          "{}://{}", way_in.transport, config::to_string({way_in.address.host, made.port()})));
    } catch (const net::listen_error& failure) {
      throw std::runtime_error{fmt::format("cannot listen on {}: {}; see {} under [electrum]",
                                           to_string(way_in.address), failure.what(),
                                           way_in.transport)};
    }
  }
}

void listeners::stop_serving() {
  electrum_.clear();
  http_.reset();
  pool_.reset();
}

}  // namespace dovetail

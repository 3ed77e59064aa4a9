#include "actors/runtime/listeners.hpp"

#include "actors/http/limits.hpp"
#include "actors/http/listening.hpp"
#include "actors/runtime/descriptors.hpp"

namespace dovetail {
namespace {

net::event_sink sink_for(client_events post) {
  return [post = std::move(post)](std::shared_ptr<const net::event> event) {
    post(msg::client_event{{std::move(event)}});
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
  if (settings.http.listen) {
    pool_.emplace(
        settings.database, std::move(gate),
        read_pool_limits{.threads = std::clamp(std::thread::hardware_concurrency(), 4U, 16U)});
  }
  const client_quota quota = share_descriptors(raise_descriptor_limit(), settings.nodes.size(),
                                               pool_ ? pool_->threads() : 0);
  if (settings.http.listen) {
    listen_for_http(*settings.http.listen, quota.http);
    world.serve_http = [this](client_events post) {
      return http_->attach(sink_for(std::move(post)));
    };
    world.open_read_port = [this](read_port::events post) {
      return pool_->attach(std::move(post));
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

void listeners::listen_for_http(const config::endpoint& address, std::size_t connections) {
  constexpr auto cure = "raise the limit on open files (ulimit -n, or LimitNOFILE for systemd)";
  if (connections == 0) {
    throw std::runtime_error{
        fmt::format("no file descriptors are left for HTTP clients: {}", cure)};
  }
  if (connections < http::limits::connections) {
    spdlog::warn("HTTP is limited to {} connections; for all {}, {}", connections,
                 http::limits::connections, cure);
  }
  try {
    http_address_ = {address.host,
                     http_.emplace(network_, http::listening_on(address, connections)).port()};
  } catch (const net::listen_error& failure) {
    throw std::runtime_error{fmt::format("cannot listen on {}: {}; change listen under [http]",
                                         to_string(address), failure.what())};
  }
}

void listeners::stop_serving() {
  http_.reset();
  pool_.reset();
}

}  // namespace dovetail

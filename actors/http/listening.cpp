#include "actors/http/listening.hpp"

#include "actors/http/limits.hpp"
#include "messages/graphql/error.hpp"
#include "messages/graphql/limits.hpp"
#include "storage/payments/request.hpp"

namespace dovetail::http {

net::listener_options listening_on(const config::settings& settings, std::size_t connections) {
  const config::endpoint& address = settings.http.listen.value();
  return {.address = net::tcp_address{address.host, address.port},
          .framing = net::framing::http,
          .proxy_protocol = settings.http.proxy_protocol,
          .clients = settings.clients,
          .limits = {.connections = connections,
                     .connections_per_address = limits::connections_per_address,
                     .message_bytes = graphql::limits::request_bytes,
                     .body_bytes_by_path = {{payments_path, payments::request_bytes_max}},
                     .header_bytes = limits::header_bytes,
                     .unsent_messages = limits::unsent_messages,
                     .idle_time = limits::transfer_time,
                     .transfer_time = limits::transfer_time},
          .word_refusal = [](net::refusal kind, const std::string& why) {
            const char* code = graphql::code::server_busy;
            if (kind == net::refusal::malformed) code = graphql::code::parse_failed;
            if (kind == net::refusal::too_long) code = graphql::code::limit_exceeded;
            return graphql::error{code, why}.response();
          }};
}

}  // namespace dovetail::http

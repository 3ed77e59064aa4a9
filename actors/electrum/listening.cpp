#include "actors/electrum/listening.hpp"

#include "messages/electrum/limits.hpp"
#include "messages/electrum/replies.hpp"

namespace dovetail::electrum {

std::vector<entrance> entrances_of(const config::settings& settings) {
  std::vector<entrance> all;
  for (std::size_t server = 0; server < settings.electrum.size(); ++server) {
    const config::electrum_settings& own = settings.electrum[server];
    for (const auto& [transport, address] :
         {std::pair{"tcp", own.tcp}, {"tls", own.tls}, {"ws", own.ws}, {"wss", own.wss}}) {
      if (address) all.push_back({server, transport, *address});
    }
  }
  return all;
}

net::listener_options listening_at(const entrance& way_in, const config::settings& settings,
                                   std::size_t connections) {
  constexpr std::uint32_t header_bytes = 32'000;
  const config::electrum_settings& own = settings.electrum.at(way_in.server);
  net::listener_options options{
      .address = net::tcp_address{way_in.address.host, way_in.address.port},
      .framing = way_in.transport.starts_with("ws") ? net::framing::http : net::framing::lines,
      .limits = {.connections = connections,
                 .message_bytes = limits::line_bytes,
                 .header_bytes = header_bytes,
                 .messages_ahead = limits::open_lines,
                 .unsent_messages = limits::unsent_messages,
                 .idle_time = limits::idle_time,
                 .transfer_time = limits::transfer_time},
      .word_refusal = [](net::refusal kind, const std::string& why) {
        const bool is_malformed = kind == net::refusal::malformed;
        return error_message(
            "null", {is_malformed ? error_code::bad_request : error_code::past_limit, why});
      }};
  options.limits.connections_per_address = limits::connections_per_address;
  options.proxy_protocol = own.proxy_protocol;
  options.clients = settings.clients;
  if (way_in.transport == "tls" || way_in.transport == "wss")
    options.tls = net::tls_files{own.certificate, own.key};
  return options;
}

}  // namespace dovetail::electrum

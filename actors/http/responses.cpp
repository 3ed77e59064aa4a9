#include "actors/http/responses.hpp"

#include <fmt/format.h>

#include "storage/graphql/time_limit.hpp"

namespace dovetail::http {

graphql::error error_for(const read_failure& failed) {
  using enum read_failure::cause;
  if (failed.why() == out_of_time) return graphql::out_of_time();
  if (failed.why() == busy)
    return {graphql::code::server_busy, "too many of your slow queries are waiting: try again"};
  return {graphql::code::unexpected, failed.what()};
}

graphql::error no_share(const char* code, std::string_view what, std::size_t total,
                        const std::string& peer, net::server_port& clients) {
  const std::string why = fmt::format(
      "the server has its limit of {} {}, or this address its share of them", total, what);
  clients.note(net::shut_out::address_share,
               fmt::format("{} was told: {}; {}", peer, why, net::address_cure));
  return {code, why};
}

}  // namespace dovetail::http

#include "actors/serve/origins.hpp"

#include <fmt/format.h>

#include <arpa/inet.h>

#include "messages/chain/text.hpp"

namespace dovetail::serve {
namespace {

/// An origin is `SCHEME://HOST` or `SCHEME://HOST:PORT`. It is not given to Boost.URL, which takes
/// a name that begins like an IPv4 address for one.
bool is_own_site(std::string_view origin, std::string_view host_header) {
  const std::size_t scheme_end = origin.find("://");
  if (scheme_end == origin.npos) return false;
  const std::string_view site = origin.substr(scheme_end + 3);
  if (site.starts_with('[')) return site.substr(0, site.find(']')) == "[::1" || site == host_header;
  const std::string host{site.substr(0, site.find(':'))};
  in_addr address{};
  if (::inet_pton(AF_INET, host.c_str(), &address) != 1) return host == "localhost";
  return host.starts_with("127.") || site == host_header;
}

}  // namespace

std::optional<std::string> refuse_origin(const net::request& asked,
                                         std::span<const std::string> allowed,
                                         std::string_view section, net::server_port& port) {
  const std::string origin = to_lower(asked.header("origin"));
  const auto is_listed = [&](const std::string& each) { return each == "*" || each == origin; };
  if (origin.empty() || std::ranges::any_of(allowed, is_listed) ||
      is_own_site(origin, to_lower(asked.header("host")))) {
    return std::nullopt;
  }
  std::string why = fmt::format(
      "pages of {0} may not call this Dovetail unless {1}.origins lists it: add origins = [{0}] "
      "under [{1}]",
      in_quotes(origin), section);
  port.note(net::shut_out::origin, fmt::format("{} was refused: {}", asked.peer, why));
  return why;
}

}  // namespace dovetail::serve

#include "actors/net/port.hpp"

#include <boost/url/grammar/hexdig_chars.hpp>
#include <boost/url/url.hpp>

namespace dovetail::net {
namespace {

/// People type `%` into a query by hand, and Boost.URL refuses one that begins no escape.
std::string with_stray_percents_escaped(std::string_view query) {
  const auto is_hex = [&](std::size_t at) {
    return at < query.size() && boost::urls::grammar::hexdig_chars(query[at]);
  };
  std::string escaped;
  for (std::size_t at = 0; at < query.size(); ++at) {
    escaped += query[at];
    if (query[at] == '%' && !(is_hex(at + 1) && is_hex(at + 2))) escaped += "25";
  }
  return escaped;
}

}  // namespace

std::optional<std::string> request::parameter(std::string_view name) const {
  const auto start = target.find('?');
  if (start == target.npos) return std::nullopt;
  // Unlike parsing, this accepts the braces and quotes that browsers leave unescaped.
  boost::urls::url address;
  address.set_encoded_query(with_stray_percents_escaped(target.substr(start + 1)));
  for (const auto& each : address.params()) {
    if (each.key == name && each.has_value) return each.value;
  }
  return std::nullopt;
}

std::string request::header(std::string_view name) const {
  for (const auto& [key, value] : headers) {
    if (key == name) return value;
  }
  return {};
}

}  // namespace dovetail::net

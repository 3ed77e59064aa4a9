#include "config/clients.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <boost/url/parse.hpp>

#include "messages/chain/text.hpp"

namespace dovetail::config {
namespace {

address_range parse_range(const std::string& text) {
  const std::size_t slash = text.find('/');
  const std::string address = text.substr(0, slash);
  const bool is_v6 = address.find(':') != std::string::npos;
  address_range range;
  if (::inet_pton(AF_INET6, ((is_v6 ? "" : "::ffff:") + address).c_str(), range.first.data()) !=
      1) {
    throw error{R"(expected an IP address or a range, as in "10.0.0.0/8", not )" + in_quotes(text)};
  }
  if (slash == std::string::npos) return range;
  const double bits_max = is_v6 ? 128 : 32;
  range.bits -= static_cast<int>(bits_max - parse_number(text.substr(slash + 1), {0, bits_max}));
  return range;
}

std::string parse_origin(const std::string& text) {
  if (text == "*" || text == "null") return text;
  const std::string lower = to_lower(text);
  const auto url = boost::urls::parse_absolute_uri(lower);
  if (!url || url->host().empty() || url->has_userinfo() || url->has_query() ||
      url->encoded_path().size() > 1 || lower.find('*') != std::string::npos) {
    throw error{R"(expected "*", or a scheme and a host as in "https://app.example", not )" +
                in_quotes(text)};
  }
  const std::string scheme{url->scheme()};
  const std::string port{url->port()};
  // Browsers leave the usual port out.
  const bool is_usual =
      port.empty() || (scheme == "http" && port == "80") || (scheme == "https" && port == "443");
  return fmt::format("{}://{}{}", scheme, std::string{url->encoded_host()},
                     is_usual ? "" : ":" + port);
}

template <class Parse>
auto read_each(const toml_section& section, std::string_view key, const Parse& parse) {
  std::vector<decltype(parse(""))> all;
  for (const std::string& text : section.list(key))
    all.push_back(located(section.place(key), [&] { return parse(text); }));
  return all;
}

}  // namespace

client_settings read_clients(const toml_section& section) {
  return {read_each(section, "proxies", parse_range), read_each(section, "unlimited", parse_range)};
}

std::vector<std::string> read_origins(const toml_section& section) {
  return read_each(section, "origins", parse_origin);
}

}  // namespace dovetail::config

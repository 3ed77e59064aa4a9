#include "config/clients.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>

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
  std::string origin = to_lower(text);
  if (origin.ends_with('/')) origin.pop_back();
  const std::size_t host = origin.find("://") + 3;
  if (host < 4 || host == origin.size() ||
      origin.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._-:[]", host) != origin.npos) {
    throw error{R"(expected "*", or a scheme and a host as in "https://app.example", not )" +
                in_quotes(text)};
  }
  // Browsers leave the usual port out.
  const bool has_usual_port = (origin.starts_with("http:") && origin.ends_with(":80")) ||
                              (origin.starts_with("https:") && origin.ends_with(":443"));
  return has_usual_port ? origin.substr(0, origin.rfind(':')) : origin;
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

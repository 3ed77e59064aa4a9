#include "actors/net/proxy_header.hpp"

#include <charconv>
#include <cstring>
#include <sstream>

namespace dovetail::net {
namespace {

namespace ip = boost::asio::ip;

constexpr std::string_view text_signature = "PROXY ";
constexpr std::size_t text_bytes_max = 107;
constexpr std::string_view binary_signature{"\r\n\r\n\0\r\nQUIT\n", 12};
/// The signature, version and command, family and transport, and the length of the rest.
constexpr std::size_t binary_head_bytes = 16;

/// "PROXY TCP4 SOURCE DESTINATION SOURCE_PORT DESTINATION_PORT", or "PROXY UNKNOWN".
proxy_header read_text_header(std::string_view received) {
  if (!received.ends_with('\n')) {
    return {received.size() < text_bytes_max, received.ends_with('\r') ? 1U : 2U};
  }
  if (!received.ends_with("\r\n")) return {};
  std::istringstream line{std::string{received.substr(text_signature.size())}};
  std::array<std::string, 6> words;
  for (std::string& word : words) line >> word;
  const auto& [family, source, destination, source_port, destination_port, extra] = words;
  if (family == "UNKNOWN") return {.is_valid = true};

  boost::system::error_code bad_address;
  const ip::address address = ip::make_address(source, bad_address);
  std::uint16_t port = 0;
  const char* const port_end = source_port.data() + source_port.size();
  const auto [stop, bad_port] = std::from_chars(source_port.data(), port_end, port);
  if (bad_address || family != (address.is_v4() ? "TCP4" : "TCP6") || bad_port != std::errc{} ||
      stop != port_end || destination_port.empty() || !extra.empty()) {
    return {};
  }
  return {.is_valid = true, .client = {{address, port}}};
}

std::uint16_t big_endian_at(std::string_view data, std::size_t at) {
  return static_cast<std::uint16_t>(static_cast<std::uint8_t>(data[at]) << 8U |
                                    static_cast<std::uint8_t>(data[at + 1]));
}

/// Both addresses come first and then both ports, the source's before the destination's.
template <class Address>
proxy_header read_binary_client(std::string_view fields) {
  typename Address::bytes_type source{};
  if (fields.size() < 2 * source.size() + 4) return {};
  std::memcpy(source.data(), fields.data(), source.size());
  return {.is_valid = true,
          .client = {{Address{source}, big_endian_at(fields, 2 * source.size())}}};
}

proxy_header read_binary_header(std::string_view received) {
  constexpr char local_command = 0x20;
  constexpr char proxy_command = 0x21;
  constexpr char tcp_over_ipv4 = 0x11;
  constexpr char tcp_over_ipv6 = 0x21;
  if (received.size() < binary_head_bytes) return {true, binary_head_bytes - received.size()};
  const char command = received[12];
  const char family = received[13];
  const std::size_t size = binary_head_bytes + big_endian_at(received, 14);
  if ((command != local_command && command != proxy_command) || size > proxy_header::bytes_max) {
    return {};
  }
  if (received.size() < size) return {true, size - received.size()};
  const std::string_view fields = received.substr(binary_head_bytes);
  if (command == local_command) return {.is_valid = true};
  if (family == tcp_over_ipv4) return read_binary_client<ip::address_v4>(fields);
  if (family == tcp_over_ipv6) return read_binary_client<ip::address_v6>(fields);
  return {.is_valid = true};
}

}  // namespace

bool begins_proxy_header(std::string_view received) {
  return received.starts_with(text_signature) || received.starts_with(binary_signature);
}

proxy_header read_proxy_header(std::string_view received) {
  if (received.starts_with(text_signature)) return read_text_header(received);
  if (received.starts_with(binary_signature)) return read_binary_header(received);
  if (text_signature.starts_with(received) || binary_signature.starts_with(received)) {
    return {true, binary_signature.size() - received.size()};
  }
  return {};
}

}  // namespace dovetail::net

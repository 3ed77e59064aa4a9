#include "tools/rig/http_exchange.hpp"

#include "tools/rig/test_client.hpp"

namespace dovetail::rig {

http_reply http_exchange(std::uint16_t port, std::string_view request) {
  test_client client{port};
  client.write(request);
  const auto head = client.read_until("\r\n\r\n");
  if (!head) throw std::system_error{ECONNRESET, std::generic_category(), "no HTTP reply"};
  return {std::stoi(head->substr(head->find(' '))), client.read_to_end()};
}

}  // namespace dovetail::rig

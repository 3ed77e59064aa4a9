#include "config/networks.hpp"
#include "messages/electrum/limits.hpp"
#include "messages/electrum/replies.hpp"
#include "messages/electrum/request.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace dovetail::fuzz {

void test_input(byte_view input) {
  for (const char* name : {"bch-mainnet", "btc-mainnet"}) {
    const auto line = electrum::parse_line(as_text(input), *config::find_network(name));
    require(line.requests.size() <= (line.is_batch ? electrum::limits::batch_requests : 1));
    for (const electrum::request& asked : line.requests) {
      require(asked.fault || asked.method != nullptr);
      require(asked.height.value_or(0) >= 0 && asked.checkpoint >= 0 && asked.number >= 0);
      for (const std::string& version : asked.versions) electrum::parse_version(version);
      const std::string message = asked.fault ? electrum::error_message(asked.id, *asked.fault)
                                              : electrum::result_message(asked.id, "null");
      require(nlohmann::json::accept(message) && message.find('\n') == std::string::npos);
    }
  }
}

}  // namespace dovetail::fuzz

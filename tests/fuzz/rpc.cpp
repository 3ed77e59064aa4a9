#include "messages/chain/text.hpp"
#include "messages/p2p/payloads.hpp"
#include "messages/rpc/replies.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace dovetail::fuzz {
namespace {

void require_printable(const std::string& text) { require(printable(text) == text); }

template <class Read>
void read_or_explain(const Read& read) {
  try {
    read();
  } catch (const decode_error& problem) {
    require_printable(problem.what());
  }
}

}  // namespace

void test_input(byte_view input) {
  const std::string_view body = as_text(input);
  read_or_explain([&] { require_printable(rpc::read_sending(body).reason); });
  read_or_explain([&] { rpc::read_fetching(body, {}); });
  read_or_explain([&] { require(rpc::read_estimate(body).value_or(0) >= 0); });
  read_or_explain([&] { require(rpc::read_policy(body).relay_minimum.value_or(0) >= 0); });
  read_or_explain([&] { rpc::read_traits(body); });
  read_or_explain([&] { rpc::read_permissions(body, "/Dovetail/"); });
  read_or_explain([&] {
    const std::array<mempool_transaction, 1> members{};
    const msg::package_result judged = rpc::read_package(body, members).result;
    require_printable(judged.failure + judged.node_reply);
    for (const msg::package_error& each : judged.errors) require_printable(each.error);
  });
  read_or_explain([&] {
    require_printable(rpc::meaning_of_rejection(p2p::decode_reject(input).reason).reason);
  });
}

}  // namespace dovetail::fuzz

// What wallets are told of fees, and of broadcasts that Dovetail holds back.

#include "tests/electrum/served_world.hpp"

namespace dovetail::test {
namespace {

TEST_CASE_FIXTURE(served_world, "M1: Dovetail's own refusal is not put down to network rules") {
  auto client = serve();
  const std::string method = "blockchain.transaction.broadcast";
  const json lavish = error_of(client, method, {to_hex(payment(1, 20'000'000).serialize())});
  CHECK(says(lavish, 1, "not sent: its fee of 20,000,000 satoshis"));
  const json unreadable = error_of(client, method, {"0100"});
  for (const json& error : {lavish, unreadable}) CHECK_FALSE(says(error, 1, "network rules"));
  CHECK(core->log.received["tx"] == 0);
}

TEST_CASE_FIXTURE(served_world, "a full mempool leaves the relay fee alone, with all three keys") {
  auto client = serve(kind::lite);
  core->set_mempool_minimum(30'000);
  run_for(1s);
  CHECK(client.call("blockchain.relayfee") == 0.00001);
  CHECK(client.call("mempool.get_info") == json{{"mempoolminfee", 0.00030121},
                                                {"minrelaytxfee", 0.00001},
                                                {"incrementalrelayfee", 0.00001}});
}

TEST_CASE_FIXTURE(served_world, "M5: the histogram has every byte, or is an error") {
  prepare(kind::cash);
  transaction funding = payment(1);
  funding.outputs.assign(2'000, {10'000, simnode::address_script(1)});
  core->set_tip(cash.extend_with(core->tip(), {funding}));
  const hash256 funding_id = funding.txid();
  for (std::uint32_t i = 0; i < 2'000; ++i) core->add_transaction(spending({funding_id, i}, 9'000));
  begin();
  simulation::wallet client{*this};
  commit_time = read_time = 600ms;
  CHECK(client.call("mempool.get_fee_histogram") == json::array({{11.3, 2'000 * 88}}));

  for (std::uint8_t unknown = 1; unknown <= 2; ++unknown) {
    transaction orphan = large_payment(2, 1'000);
    orphan.inputs[0].previous.hash = hash256{{unknown}};
    core->add_transaction(orphan);
  }
  run_for(5s);
  CHECK(says(error_of(client, "mempool.get_fee_histogram"), -32603, "many fees"));
}

}  // namespace
}  // namespace dovetail::test

#include "actors/node_connection/peer_session.hpp"
#include "storage/core/database.hpp"
#include "tests/actors/paying_world.hpp"

namespace dovetail::test {
namespace {

struct proving_world : paying_world {
  bytes proof_against(const transaction& paid) const {
    auto rival = paid;
    --rival.outputs[0].value;
    return simnode::make_double_spend_proof(paid.inputs[0].previous,
                                            transaction_view{paid.serialize()},
                                            transaction_view{rival.serialize()});
  }
  std::int64_t proven() {
    return store().connection().integer("SELECT count(*) FROM double_spend_proof").value();
  }
};

TEST_CASE_FIXTURE(proving_world,
                  "a double-spend proof is fetched at once, before or after its transaction") {
  prepare(kind::cash);
  begin();
  core->add_transaction(payment(1));
  core->add_proof(proof_against(payment(2)));
  run_for(1s);
  core->add_proof(proof_against(payment(1)));
  run_for(20ms);
  CHECK(proven() == 1);
  core->add_transaction(payment(2));
  run_for(20ms);
  CHECK(proven() == 2);
}

TEST_CASE_FIXTURE(proving_world,
                  "a malformed double-spend proof is dropped, and a flood is bounded") {
  prepare(kind::cash).latency = 100ms;
  core->add_transaction(payment(1));
  begin();
  bytes spoiled = proof_against(payment(1));
  spoiled.pop_back();
  core->add_proof(spoiled);
  run_for(1s);
  CHECK(state_of(to::connection(1))["malformed_messages_dropped"] == 1);

  for (std::uint32_t i = 0; i < peer_session::double_spends_awaited_max + 50; ++i) {
    core->add_proof(proof_against(spending({hash256{{1}}, i}, 1'000)));
  }
  run_for(1s);
  CHECK(sent<msg::proof_received>().size() == peer_session::double_spends_awaited_max);
  CHECK(proven() == 0);
  core->add_proof(proof_against(payment(1)));
  run_for(1s);
  CHECK(proven() == 1);
  CHECK(state_of(to::connection(1))["dials"] == 1);
}

}  // namespace
}  // namespace dovetail::test

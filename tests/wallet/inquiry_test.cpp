#include "storage/wallet/inquiry.hpp"

#include "config/networks.hpp"
#include "messages/chain/script.hpp"
#include "tests/storage/query/naive_model.hpp"
#include "tests/wallet/published_keys.hpp"

namespace dovetail::test {
namespace {

using doctest::Contains;

TEST_SUITE_BEGIN("a wallet's answer");

json answer_for(query_fixture& store, wallet::question asked,
                const wallet::inquiry_terms& terms = {}) {
  return wallet::inquiry{std::move(asked)}.answer(store.source, store.view_of(1), terms);
}

/// The values under `key`, with spaces between them.
std::string column_of(const json& rows, const char* key) {
  std::string values;
  for (const json& row : rows) values += (values.empty() ? "" : " ") + row.at(key).dump();
  return values;
}

struct shop_store : query_fixture {
  /// Until the heads scanner has its start, the node counts as being in its first sync.
  shop_store() {
    chain_change level{1, 0};
    level.heads_from = 0;
    commit({.chains = {level}});
  }

  const std::string key = with_version(key_a, "043587cf");
  const std::vector<wallet::script_chain> chains = chains_of(key, "bch-regtest");
  wallet::question asked{.wallet = key, .wanted = {.gap = 3}};
  std::uint32_t payments = 0;

  transaction_output to(std::size_t chain, std::uint32_t index, std::int64_t value) const {
    return {value, chains[chain].script_at(index)};
  }
  transaction payment(std::vector<transaction_output> outputs) {
    return spending({{hash256{{9}}, ++payments}}, std::move(outputs));
  }
  void mine_at(std::uint32_t timestamp, std::vector<transaction> transactions = {}) {
    const int made = make(chain(1).back(), std::move(transactions));
    blocks[made].content.header.timestamp = timestamp;
    blocks[made].hash = blocks[made].content.hash();
    follow(1, made);
    save(made);
  }
  json answer() { return answer_for(*this, asked); }
  std::vector<std::string> statement() {
    std::vector<std::string> lines;
    wallet::inquiry{asked}.statement(source, config::builtin_networks(), {},
                                     [&](std::string_view line) { lines.emplace_back(line); });
    return lines;
  }
};

TEST_CASE_FIXTURE(shop_store, "a payment past the window is found once a later one reveals it") {
  mine({payment({to(0, 5, 500)})});
  CHECK(answer()["balance_satoshis"] == 0);
  asked.wanted.through = 5;
  CHECK(answer()["balance_satoshis"] == 500);
  asked.wanted.through.reset();
  add_to_mempool(payment({to(0, 2, 20)}));
  json now = answer();
  CHECK(now["balance_satoshis"] == 520);
  CHECK(now["unconfirmed_satoshis"] == 20);
  CHECK(column_of(now["chains"], "scanned_through") == "8 2");
  CHECK(column_of(now["chains"], "used_count") == "2 0");
  CHECK(now["chains"][0]["next_address"] == address_at(chains[0], 6, "bch-regtest"));
  CHECK(column_of(now["unspent_outputs"], "path") == R"("0/2" "0/5")");
  asked.at = 1;
  json then = answer();
  CHECK(then["balance_satoshis"] == 500);
  CHECK(column_of(then["chains"], "used_count") == "1 0");
}

TEST_CASE_FIXTURE(shop_store,
                  "a transfer is one row, and the statement shows only the wallet's own fees") {
  const transaction funds = coinbase(1, {{1000, owner(1)}, {70, owner(1)}});
  const transaction paid = spending({{funds.txid(), 0}}, {to(0, 0, 600), to(0, 1, 390)});
  const transaction moved =
      spending({{paid.txid(), 0}, {paid.txid(), 1}}, {to(0, 2, 900), to(1, 0, 83)});
  const transaction joint = spending({{moved.txid(), 1}, {funds.txid(), 1}}, {{150, owner(2)}});
  // The child stands first, as it may in a block that is sorted by txid.
  mine({funds, moved, paid});
  add_to_mempool(joint);
  CHECK(statement() == std::vector<std::string>{
                           "date_utc,height,transaction_hash,received_satoshis,sent_satoshis,fee_"
                           "paid_satoshis,net_satoshis,balance_satoshis",
                           "2023-11-14 22:13:21,1," + paid.txid().hex() + ",990,0,0,990,990",
                           "2023-11-14 22:13:21,1," + moved.txid().hex() + ",983,990,7,-7,983",
                           ",," + joint.txid().hex() + ",0,83,,-83,900"});
  asked.wants_balance_history = true;
  asked.history_max = 2;
  json first = answer();
  CHECK(column_of(first["history"], "fee_satoshis") == "3 7");
  CHECK(column_of(first["balance_history"], "balance_satoshis") == "983 900");
  asked.before = hash256::parse(first["next_before"].get<std::string>());
  json second = answer();
  CHECK(column_of(second["history"], "fee_satoshis") == "10");
  CHECK(second["next_before"].is_null());
  asked.before = funds.txid();
  CHECK_THROWS_AS(answer(), query::not_found);
}

TEST_CASE_FIXTURE(shop_store, "a date ends with its last block, though timestamps go back") {
  constexpr std::uint32_t midnight = 1'700'006'400;
  for (std::uint32_t height = 1; height <= 40; ++height) {
    const std::uint32_t usual = midnight - 20 * 600 + height * 600;
    mine_at(height == 22 ? midnight - 1 : usual, {coinbase(height, {to(0, 0, 1)})});
  }
  asked.at = wallet::parse_moment("2023-11-14");
  CHECK(answer()["at_height"] == 22);
  CHECK(answer()["balance_satoshis"] == 22);
  asked.at = wallet::parse_moment("2023/11/15");
  CHECK(answer()["at_height"] == 40);
  asked.at = wallet::parse_moment("2023-11-13");
  CHECK_THROWS_WITH(answer(), Contains{"before the chain began"});
  asked.at = wallet::parse_moment("41");
  CHECK_THROWS_WITH(answer(), Contains{"no block 41 yet"});
  for (const char* text : {"", "2023-02-30", "14/11/2023", "2023-11", "-1", "yesterday"}) {
    CHECK_THROWS_WITH(wallet::parse_moment(text), Contains{"YYYY-MM-DD"});
  }
}

TEST_CASE_FIXTURE(shop_store, "a coinbase is immature as of a height at which it was") {
  mine({coinbase(1, {to(0, 0, 50)})});
  for (int more = 0; more < 100; ++more) mine();
  CHECK(answer()["immature_satoshis"] == 0);
  asked.at = 100;
  CHECK(answer()["immature_satoshis"] == 50);
  CHECK(answer()["unspent_outputs"][0]["is_immature"] == true);
}

TEST_CASE_FIXTURE(shop_store,
                  "rule M5: no total is given over missing blocks, unless that is allowed") {
  mine({payment({to(0, 0, 5)})});
  follow(1, make(chain(1).back()));
  CHECK_THROWS_AS(answer(), wallet::incomplete_view);
  CHECK_THROWS_WITH(statement(), Contains{"blocks 2 of a's chain are missing"});
  CHECK(answer_for(*this, asked, {.allow_partial = true})["complete"] == false);
  asked.at = 1;
  CHECK(answer()["balance_satoshis"] == 5);
  asked.at.reset();
  save(chain(1).back());
  commit({.conditions = {{1, {.catching_up = true}}}});
  CHECK_THROWS_WITH(answer(), Contains{"still syncing"});
}

TEST_CASE_FIXTURE(shop_store,
                  "a read that gave way goes on with its keys, in the view as it then is") {
  const int lost = make(genesis, {payment({to(0, 2, 1), to(0, 5, 1)})});
  follow(1, lost);
  save(lost);
  wallet::inquiry inquiry{asked};
  const auto give_way = [&](std::size_t) {
    if (inquiry.keys_derived() > 9) throw std::runtime_error{"gave way"};
  };
  CHECK_THROWS_WITH(inquiry.answer(source, view_of(1), {.check = give_way}), "gave way");
  follow(1, genesis);
  mine({payment({to(0, 0, 7)})});
  json after = inquiry.answer(source, view_of(1), {});
  CHECK(after["balance_satoshis"] == 7);
  CHECK(after["chains"][0]["next_index"] == 1);
  CHECK(inquiry.keys_derived() == 12);
  CHECK_THROWS_WITH(answer_for(*this, asked, {.outputs_max = 0}), Contains{"more than 0 outputs"});
}

TEST_CASE_FIXTURE(shop_store, "wherever a read gave way, the next has the mempool as it then is") {
  const transaction paid = payment({to(0, 2, 1), to(0, 5, 2), to(0, 8, 4)});
  mine({paid});
  for (int checks = 1; checks <= 5; ++checks) {
    add_to_mempool(payment({to(0, 0, 8)}));
    wallet::inquiry inquiry{asked};
    const auto give_way = [left = checks](std::size_t) mutable {
      if (--left == 0) throw std::runtime_error{"gave way"};
    };
    CHECK_THROWS_WITH(inquiry.answer(source, view_of(1), {.check = give_way}), "gave way");
    add_to_mempool(payment({to(0, 1, 16)}));
    json after = inquiry.answer(source, view_of(1), {});
    CHECK(after["balance_satoshis"] == 7 + 24 * checks);
    CHECK(after["history"] == answer()["history"]);
  }
}

TEST_CASE("a body names its faults, and never quotes a key") {
  const auto fault = [](const std::string& body) -> std::string {
    try {
      wallet::parse_question(body);
    } catch (const std::runtime_error& problem) {
      return problem.what();
    }
    return "none";
  };
  CHECK(fault(R"({"wallet": {"descriptor": "x"}, "gap": null, "at": "2026-01-31"})") == "none");
  CHECK(fault(R"({"wallet": "x", "gap": "20"})") == "`gap` must be a whole number, 0 or more");
  CHECK(fault(R"({"wallet": "x", "gaps": 20})").starts_with("unknown key \"gaps\""));
  CHECK(wallet::parse_question(R"({"wallet": "x", "before": ")" + x_key + "\"}").before ==
        hash256::parse(x_key));
  CHECK(fault("{}").starts_with("give `wallet`"));
  CHECK(fault(R"({"wallet": )" + std::string(100'000, '[')).find("too many parts") !=
        std::string::npos);
  for (const char* form : {R"({"wallet": "%)", R"({"%": 1})", R"({"wallet": "x", "before": "%"})",
                           R"({"node": "%"})"}) {
    const std::string said = fault(wallet::replacing(form, "%", private_key));
    CHECK(said != "none");
    CHECK(said.find(private_key.substr(4, 10)) == std::string::npos);
  }
}

/// What a wallet of `scripts` should say, from loops over the model's transactions.
struct modelled_wallet {
  modelled_wallet(const naive_model& model, const naive_model::view& view,
                  const std::set<bytes>& scripts, std::optional<block_height> at) {
    const auto counts = [&](const naive_model::placed& each) {
      return !at || (each.height && each.height <= at);
    };
    for (const naive_model::placed& payer : view.transactions) {
      for (std::uint32_t index = 0; counts(payer) && index < payer.content->outputs.size();
           ++index) {
        const transaction_output& output = payer.content->outputs[index];
        const output_view seen{output.value, output.script};
        if (!scripts.contains(to_bytes(split_output(seen).locking_bytecode))) continue;
        history[payer.txid.hex()].first += output.value;
        fees[payer.txid.hex()] = model.fee_of(*payer.content);
        const naive_model::placed* spender = view.spender_of({payer.txid, index});
        if (spender != nullptr && counts(*spender)) {
          history[spender->txid.hex()].second += output.value;
        } else if (query::is_spendable(seen, payer.height.value_or(1))) {
          coins.emplace(payer.txid.hex(), index);
          balance += output.value;
          if (const auto token = split_output(seen).token) categories.insert(token->category.hex());
        }
      }
    }
  }

  std::map<std::string, std::pair<std::int64_t, std::int64_t>> history;
  std::map<std::string, std::optional<std::int64_t>> fees;
  std::set<std::pair<std::string, std::uint32_t>> coins;
  std::set<std::string> categories;
  std::int64_t balance = 0;
};

void check_against(const json& answer, const modelled_wallet& expected) {
  CHECK(answer["balance_satoshis"] == expected.balance);
  decltype(expected.history) history;
  for (const json& row : answer["history"]) {
    const auto txid = row["transaction_hash"].get<std::string>();
    history[txid] = {row["received_satoshis"].get<std::int64_t>(),
                     row["sent_satoshis"].get<std::int64_t>()};
    if (const auto fee = expected.fees.find(txid); fee != expected.fees.end()) {
      CHECK(row["fee_satoshis"] == (fee->second ? json(*fee->second) : json()));
    }
  }
  CHECK(history == expected.history);
  CHECK(answer["history"].size() == history.size());
  decltype(expected.coins) coins;
  for (const json& row : answer["unspent_outputs"]) {
    coins.emplace(row["transaction_hash"].get<std::string>(),
                  row["output_index"].get<std::uint32_t>());
  }
  CHECK(coins == expected.coins);
  CHECK(answer["token_count"] == expected.categories.size());
}

TEST_CASE(
    "through seeded forks and mempools, a wallet equals a naive model, now and at any height") {
  std::size_t entries = 0;
  for (std::uint64_t seed = 1; seed <= 8; ++seed) {
    CAPTURE(seed);
    random_history history{seed};
    for (int round = 0; round < 6; ++round) {
      for (int step = 0; step < 20; ++step) history.step();
      const naive_model model{history};
      for (const auto& [node, view] : model.views) {
        wallet::question asked{.node = query_fixture::name_of(node), .history_max = SIZE_MAX};
        std::set<bytes> scripts;
        while (scripts.size() < 4) {
          const bytes& script = history.any_of(random_history::scripts());
          if (script.empty() || script.size() > script_bytes_max) continue;
          scripts.insert(script);
          asked.wallet += fmt::format("raw({})\n", to_hex(script));
        }
        std::optional<block_height> at;
        if (history.below(2) == 0)
          asked.at = *(at = history.below(history.store.chain(node).size()));
        const modelled_wallet expected{model, view, scripts, at};
        check_against(answer_for(history.store, asked, {.allow_partial = true}), expected);
        entries += expected.history.size();
      }
    }
  }
  CHECK(entries > 200);
}

TEST_SUITE_END();

}  // namespace
}  // namespace dovetail::test

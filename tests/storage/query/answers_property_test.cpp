// What the commands print, against the model.

#include "storage/follow/chain_cursor.hpp"
#include "tests/storage/query/naive_model.hpp"
#include "tests/support/scale.hpp"

namespace dovetail::test {
namespace {

template <class T>
json nullable(const std::optional<T>& value) {
  return value ? json(*value) : json();
}

/// The named values of each row, as a list of lists.
json pick(const json& rows, std::initializer_list<const char*> names) {
  json picked = json::array();
  for (const auto& row : rows) {
    json& values = picked.emplace_back(json::array());
    for (const char* name : names) values.push_back(row.at(name));
  }
  return picked;
}

json in_order(json rows) {
  std::sort(rows.begin(), rows.end());
  return rows;
}

class answer_checker {
public:
  explicit answer_checker(random_history& history)
      : history_{history}, store_{history.store}, model_{history} {}

  void check_all() {
    for (const auto& [node, view] : model_.views) {
      CAPTURE(node);
      for (const auto& script : random_history::scripts()) check_address(node, script);
      for (const auto& category : history_.categories) check_token(node, category);
      check_block(node, static_cast<block_height>(history_.below(store_.chain(node).size() + 1)));
      check_stream(node, query::direction::forwards);
      check_stream(node, query::direction::backwards);
    }
    for (int count = 0; count < 12; ++count)
      check_transaction(history_.any_of(history_.transactions));
    check_comparison();
  }

private:
  void check_completeness(node_id node, const json& answer) const {
    std::vector<block_height> missing;
    for (const auto& range : answer.at("missing")) {
      for (block_height at = range.at("first_height"); at <= range.at("last_height"); ++at) {
        missing.push_back(at);
      }
    }
    REQUIRE(missing == model_.views.at(node).missing);
    REQUIRE(answer.at("complete") == missing.empty());
  }

  json expected_history(node_id node, const bytes& script) const {
    const auto pays = [&](const transaction_output* output) {
      return output != nullptr && to_bytes(split_token(output->script).locking_bytecode) == script;
    };
    const naive_model::view& view = model_.views.at(node);
    const bool has_gaps = !view.missing.empty() && view.missing.front() < std::ssize(view.blocks);
    json entries = json::array();
    for (const auto& each : view.transactions) {
      std::optional<std::int64_t> received;
      std::optional<std::int64_t> sent;
      for (const auto& output : each.content->outputs) {
        if (pays(&output)) received = received.value_or(0) + output.value;
      }
      for (const auto& input : each.content->inputs) {
        if (!has_gaps && view.find(input.previous.hash) == nullptr) continue;
        const auto* spent = model_.source_of(input.previous);
        if (pays(spent)) sent = sent.value_or(0) + spent->value;
      }
      if (!received && !sent) continue;
      entries.insert(entries.begin(), json::array({each.txid.hex(), nullable(each.height),
                                                   received.value_or(0), sent.value_or(0)}));
    }
    return entries;
  }

  void check_address(node_id node, const bytes& script) {
    CAPTURE(to_hex(script));
    json unspent = json::array();
    std::int64_t balance = 0;
    for (const auto& held : model_.views.at(node).unspent()) {
      if (to_bytes(split_token(held.output->script).locking_bytecode) != script) continue;
      // Nodes keep neither of these as a coin.
      if (held.height == 0 || as_text(script).starts_with('\x6a')) continue;
      unspent.push_back({held.point.hash.hex(), held.point.index, nullable(held.height)});
      balance += held.output->value;
    }
    const json history = expected_history(node, script);
    query::address_question question{to_hex(script), true, 1 + history_.below(8)};
    json answer = query::address_answer(store_.source, question, store_.view_of(node));
    check_completeness(node, answer);
    REQUIRE(answer["balance_satoshis"] == balance);
    REQUIRE(answer["transaction_count"] == history.size());
    REQUIRE(answer["unspent_output_count"] == unspent.size());
    std::int64_t received = 0;
    for (const json& entry : history) received += entry[2].get<std::int64_t>();
    REQUIRE(answer["received_satoshis"] == received);
    REQUIRE(in_order(pick(answer["unspent_outputs"],
                          {"transaction_hash", "output_index", "height"})) == in_order(unspent));

    json paged = json::array();
    while (true) {
      paged.insert(paged.end(), answer["history"].begin(), answer["history"].end());
      if (answer["next_before"].is_null()) break;
      REQUIRE(paged.size() < history.size());
      question.before = answer["next_before"];
      question.history_only = history_.below(4) > 0;
      answer = query::address_answer(store_.source, question, store_.view_of(node));
    }
    REQUIRE(pick(paged, {"transaction_hash", "height", "received_satoshis", "sent_satoshis"}) ==
            history);
  }

  void check_token(node_id node, const hash256& category) {
    const auto& view = model_.views.at(node);
    const auto has_it = [&](const transaction_output& output) {
      const auto token = split_token(output.script).token;
      return token && token->category == category;
    };
    const auto ask = [&] {
      return query::token_answer(store_.source, category.hex(), store_.view_of(node));
    };
    const auto holds_it = [&](const naive_model::placed& each) {
      return std::ranges::any_of(each.content->outputs, has_it);
    };
    if (std::ranges::none_of(view.transactions, holds_it)) {
      REQUIRE_THROWS_AS(ask(), query::not_found);
      return;
    }
    std::map<std::string, std::pair<std::int64_t, int>> holdings;
    std::int64_t supply = 0;
    json nfts = json::array();
    for (const auto& held : view.unspent()) {
      const auto [token, script] = split_token(held.output->script);
      if (!has_it(*held.output) || (!script.empty() && script[0] == 0x6a)) continue;
      supply += token->amount;
      holdings[to_hex(script)].first += token->amount;
      holdings[to_hex(script)].second += token->capability ? 1 : 0;
      if (token->capability) nfts.push_back({held.point.hash.hex(), held.point.index});
    }
    json holders = json::array();
    for (const auto& [script, held] : holdings)
      holders.push_back({script, held.first, held.second});

    json answer = ask();
    check_completeness(node, answer);
    REQUIRE(answer["supply"]["fungible_token_amount"] == supply);
    REQUIRE(in_order(pick(answer["holders"], {"locking_bytecode", "fungible_token_amount",
                                              "nonfungible_token_count"})) == holders);
    REQUIRE(in_order(pick(answer["nonfungible_tokens"], {"transaction_hash", "output_index"})) ==
            in_order(nfts));
    const auto* genesis = view.spender_of({category, 0});
    REQUIRE(answer["genesis"]["transaction_hash"] ==
            (genesis != nullptr && holds_it(*genesis) ? json(genesis->txid.hex()) : json()));
    const auto chain = view.authchain(category);
    REQUIRE(answer["authhead"].is_null() == (view.find(chain.back()) == nullptr));
    if (answer["authhead"].is_null()) return;
    REQUIRE(answer["authhead"]["transaction_hash"] == chain.back().hex());
    REQUIRE(answer["authhead"]["authchain_length"] == chain.size());
  }

  bool was_replaced(const hash256& txid) {
    return !store_
                .sql(
                    "SELECT 1 FROM node_transaction_history"
                    " WHERE reason = 'replaced' AND transaction_hash = " +
                    literal(txid))
                .empty();
  }

  /// A transaction that was replaced may spend others that were.
  naive_model model_for(const hash256& txid) {
    naive_model model = model_;
    if (model.stored.contains(txid)) return model;
    for (const transaction& each : history_.transactions) {
      if (was_replaced(each.txid())) model.stored.emplace(each.txid(), &each);
    }
    return model;
  }

  void check_transaction(const transaction& asked) {
    const hash256 txid = asked.txid();
    const auto ask = [&] { return query::transaction_answer(store_.source, txid.hex(), {}); };
    if (!model_.stored.contains(txid) && !was_replaced(txid)) {
      REQUIRE_THROWS_AS(ask(), query::not_found);
      return;
    }
    json answer = ask();
    const naive_model sources = model_for(txid);
    REQUIRE(answer["fee_satoshis"] == nullable(sources.fee_of(asked)));
    for (std::size_t index = 0; index < asked.inputs.size(); ++index) {
      const auto* spent = sources.source_of(asked.inputs[index].previous);
      REQUIRE(answer["inputs"][index]["value_satoshis"] ==
              (spent != nullptr ? json(spent->value) : json()));
    }
    for (const auto& [node, view] : model_.views) {
      const json& standing = answer["nodes"][node - 1];
      const auto* placed = view.find(txid);
      check_completeness(node, standing);
      REQUIRE(standing["height"] == (placed != nullptr ? nullable(placed->height) : json()));
      REQUIRE((standing["status"] == "mempool") == (placed != nullptr && !placed->height));
    }
    for (std::uint32_t index = 0; index < asked.outputs.size(); ++index) {
      std::map<std::string, std::vector<std::string>> expected;
      for (const auto& [node, view] : model_.views) {
        const auto* spender = view.spender_of({txid, index});
        if (spender != nullptr)
          expected[spender->txid.hex()].push_back(query_fixture::name_of(node));
      }
      decltype(expected) actual;
      for (const auto& spender : answer["outputs"][index]["spent_by"]) {
        spender["accepted_by"].get_to(actual[spender["transaction_hash"].get<std::string>()]);
      }
      REQUIRE(actual == expected);
    }
  }

  void check_block(node_id node, block_height height) {
    const auto ask = [&] {
      return query::block_answer(store_.source, std::to_string(height), store_.view_of(node));
    };
    for (const int index : model_.views.at(node).blocks) {
      const made_block& made = store_.blocks[index];
      if (made.height != height) continue;
      json txids = json::array();
      for (const auto& each : made.content.transactions) txids.push_back(each.txid().hex());
      REQUIRE(ask()["hash"] == made.hash.hex());
      REQUIRE(ask()["transactions"] == txids);
      return;
    }
    REQUIRE_THROWS_AS(ask(), query::not_found);
  }

  void check_stream(node_id node, query::direction way) {
    const auto& chain = store_.chain(node);
    const height_range heights{static_cast<block_height>(history_.below(3)),
                               static_cast<block_height>(history_.below(chain.size() + 3))};
    std::vector<std::string> expected;
    for (const int index : chain) {
      const bool linked = std::ranges::count(model_.views.at(node).blocks, index) > 0;
      if (!heights.contains(store_.blocks[index].height)) continue;
      expected.push_back(linked ? store_.blocks[index].hash.hex() : "gap");
    }
    if (way == query::direction::backwards) std::ranges::reverse(expected);
    std::vector<std::string> actual;
    query::chain_cursor cursor{store_.source, node, {heights, way}};
    while (const auto event = cursor.next()) {
      if (const auto* gap = std::get_if<query::chain_gap>(&*event)) {
        actual.insert(actual.end(), gap->heights.size(), "gap");
      } else {
        actual.push_back(std::get<query::stored_block>(*event).hash.hex());
      }
    }
    REQUIRE(actual == expected);
  }

  void check_comparison() {
    const json pairs = query::comparison_answer(store_.source, {})["pairs"];
    std::size_t at = 0;
    for (const auto& [left, right] : {std::pair{1, 2}, {1, 3}, {2, 3}}) {
      const json& pair = pairs.at(at++);
      const auto& chain = store_.chain(left);
      const int fork = *(std::ranges::mismatch(chain, store_.chain(right)).in1 - 1);
      REQUIRE(pair["fork_hash"] == store_.blocks[fork].hash.hex());
      REQUIRE(pair["same_tip"] == (chain == store_.chain(right)));
      json only_right = json::array();
      for (const auto& txid : model_.views.at(right).mempool) {
        if (!model_.views.at(left).mempool.contains(txid)) only_right.push_back(txid.hex());
      }
      REQUIRE(pair["nodes"][1]["mempool_only"] == only_right);
    }
  }

  random_history& history_;
  query_fixture& store_;
  naive_model model_;
};

}  // namespace

TEST_CASE("every answer equals the naive model's") {
  for (const std::uint64_t seed : seeds(16, 101)) {
    CAPTURE(seed);
    random_history history{seed};
    for (int step = 1; step <= 120; ++step) {
      CAPTURE(step);
      history.step();
      if (step % 30 == 0) answer_checker{history}.check_all();
    }
  }
}

}  // namespace dovetail::test

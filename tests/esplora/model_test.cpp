// Every answer about scripts and transactions, against a naive server, through all that a chain can
// do.

#include "messages/chain/token.hpp"
#include "tests/esplora/esplora_client.hpp"
#include "tests/esplora/naive_esplora.hpp"
#include "tests/support/scale.hpp"
#include "tools/simnode/miner.hpp"

namespace dovetail::test {
namespace {

using nlohmann::json;

/// Sorts the unconfirmed rows, whose order of arrival the model cannot know.
json in_settled_order(json rows) {
  auto& list = rows.get_ref<json::array_t&>();
  const auto is_unmined = [](const json& row) { return row.at("status").at("confirmed") == false; };
  const auto first = std::ranges::find_if(list, is_unmined);
  std::stable_sort(
      first, std::find_if_not(first, list.end(), is_unmined),
      [](const json& left, const json& right) { return left.at("txid") < right.at("txid"); });
  return without_descriptions(std::move(rows));
}

class esplora_story {
public:
  explicit esplora_story(std::uint64_t seed)
      : is_cash_{seed % 2 == 0}, random_{seed}, miner_{network(), seed}, world_{seed} {
    for (std::uint64_t number = 0; number < 4; ++number)
      scripts_.push_back(is_cash_ ? simnode::address_script(number)
                                  : simnode::witness_address_script(number));
    // The last three can be paid, but not spent in full.
    scripts_.push_back(
        block::parse(miner_[simnode::genesis_id].raw).transactions[0].outputs[0].script);
    scripts_.push_back(simnode::op_return_script({{1, 2}}));
    scripts_.emplace_back(10'001, 0x51);
    node_ = &world_.add_node("a", miner_.tree(), miner_.extend(simnode::genesis_id, first_blocks),
                             network());
    node_->acts = {.latency = 1ms, .readmits_transactions = true};
    world_.plan.settings.http.listen.emplace();
    world_.plan.settings.mempool.reconcile = 5s;
    world_.jitter = std::chrono::milliseconds{random_.below(10)};
    world_.faulty_reads = {.sluggish = random_.percent(50) ? 30 : 0,
                           .slow = random_.percent(30) ? 5 : 0};
    world_.start();
    REQUIRE(world_.run_until([&] { return world_.synced(1); }));
    mine(payments(60));
    world_.run_for(5s);
  }

  void run() {
    for (int step = 1; step <= 18; ++step) {
      cause_something();
      if (step % 6 != 0) {
        check_nothing_is_lost();
        continue;
      }
      // Long enough for two listings, and so for an eviction.
      world_.run_for(70s);
      const naive_esplora model{*node_};
      check_scripts(model);
      check_transactions(model);
    }
  }

private:
  static constexpr block_height first_blocks = 20;

  const char* network() const { return is_cash_ ? "bch-regtest" : "btc-regtest"; }

  transaction_output any_output(std::int64_t value) {
    const bytes& script =
        scripts_[random_.percent(40)
                     ? 0
                     : random_.below(scripts_.size() - (random_.percent(80) ? 1 : 0))];
    if (!is_cash_ || script.size() != 25 || !random_.percent(25)) return {value, script};
    const bytes commitment{7};
    const token_view token =
        random_.percent(50)
            ? token_view{hash256{{9}}, static_cast<std::int64_t>(random_.next() >> 1U)}
            : token_view{hash256{{9}}, 0, nft_capability::minting, commitment};
    return {value, encode_token_output(token, script)};
  }

  /// Parents first. None spends a coinbase that a reorganisation can take away.
  std::vector<simnode::raw_transaction> payments(int count) {
    const naive_esplora model{*node_};
    std::vector<std::pair<outpoint, std::int64_t>> coins;
    const auto add_coins = [&](const transaction& payer, const hash256& txid) {
      for (std::uint32_t index = 0; index < payer.outputs.size(); ++index) {
        const transaction_output& output = payer.outputs[index];
        if (output.value > 100'000 && output.script[0] != 0x6a && output.script.size() < 200 &&
            !model.is_spent({txid, index}))
          coins.emplace_back(outpoint{txid, index}, output.value);
      }
    };
    for (const auto& one : std::span{model.entries()}.subspan(1)) {
      if (one.block == nullptr || one.index > 0 || one.block->height <= first_blocks)
        add_coins(one.whole, one.txid);
    }
    std::vector<simnode::raw_transaction> made;
    while (std::ssize(made) < count) {
      transaction next{.version = random_.percent(10) ? -1 : 2};
      std::int64_t value = -20'000;
      for (auto inputs = 1 + random_.below(2); inputs > 0; --inputs) {
        std::swap(coins[random_.below(coins.size())], coins.back());
        next.inputs.push_back({coins.back().first, {1, 1}});
        if (!is_cash_ && random_.percent(70)) next.inputs.back().witness = {{}, {1, 2, 3}};
        value += coins.back().second;
        coins.pop_back();
      }
      next.outputs = {
          any_output(value / 4), any_output(value / 4), {value / 2, simnode::address_script(100)}};
      add_coins(next, made.emplace_back(next).txid);
    }
    return made;
  }

  /// With all that waits, in an order that may put children first.
  void mine(std::vector<simnode::raw_transaction> mined) {
    std::ranges::copy(node_->pool().transactions(), std::back_inserter(mined));
    std::ranges::sort(mined, {}, &simnode::raw_transaction::txid);
    node_->set_tip(miner_.extend_with(node_->tip(), mined));
  }

  void cause_something() {
    const auto waiting = node_->pool().transactions();
    const auto choice = random_.below(waiting.empty() ? 6 : 8);
    if (choice < 3)
      return node_->add_transactions(payments(static_cast<int>(1 + random_.below(12))));
    if (choice < 5) return mine(payments(static_cast<int>(random_.below(6))));
    if (choice == 6) return node_->pool().evict(waiting[random_.below(waiting.size())].txid);
    if (choice == 7)
      return node_->add_transaction(miner_.replacement(waiting[random_.below(waiting.size())]));
    // The top block's transactions are mined again, higher up, or return to the mempool.
    if (node_->height() <= first_blocks + 1) return;
    const block top = block::parse(miner_[node_->tip()].raw);
    const std::vector<simnode::raw_transaction> again{
        random_.percent(50) ? top.transactions.begin() + 1 : top.transactions.end(),
        top.transactions.end()};
    node_->set_tip(miner_.extend_with(miner_.extend(miner_[node_->tip()].parent, 1), again));
  }

  /// A client pages while the node moves on. Unless it is told to start again, it must see all that
  /// was in the history before it began and still is.
  void check_nothing_is_lost() {
    world_.run_for(70s);
    const json before = naive_esplora{*node_}.summary({scripts_[0]});
    const std::string path = path_of(scripts_[0]);
    json seen = client_.get(fmt::format("{}/txs?max_txs={}", path, 1 + random_.below(12)));
    std::set<json> wanted;
    for (const json& row : client_.get(path + "/txs/mempool")) wanted.insert(row["txid"]);
    for (const json& row : before) wanted.insert(row["txid"]);
    cause_something();
    world_.run_for(70s);
    const auto rest = client_.ask(fmt::format("{}/txs?max_txs=999&after_txid={}", path,
                                              seen.back()["txid"].get<std::string>()));
    if (rest.status == 422) return;
    REQUIRE(rest.status == 200);
    for (const json& page : {seen, json::parse(rest.body)}) {
      for (const json& row : page) wanted.erase(row["txid"]);
    }
    for (const json& row : naive_esplora{*node_}.history({scripts_[0]}))
      CHECK_FALSE(wanted.contains(row["txid"]));
  }

  json all_pages(const std::string& first, const std::string& before_txid,
                 const std::optional<std::string>& body) {
    auto all = json::array();
    for (json page = client_.get(first, body); !page.empty();) {
      all.insert(all.end(), page.begin(), page.end());
      page = client_.get(before_txid + page.back()["txid"].get<std::string>(), body);
    }
    return all;
  }

  void check_scripts(const naive_esplora& model) {
    for (const bytes& script : scripts_) {
      const std::string path = path_of(script);
      CAPTURE(script.size());
      const json totals = client_.get(path);
      CHECK(totals["chain_stats"] == model.stats(script, true));
      CHECK(totals["mempool_stats"] == model.stats(script, false));
      CHECK(in_settled_order(client_.get(path + "/utxo")) ==
            in_settled_order(model.unspent(script)));
      CHECK(in_settled_order(client_.history_as_bdk(path)) ==
            in_settled_order(model.history({script})));
      CHECK(all_pages(path + "/txs/summary?max_txs=9", path + "/txs/summary/", {}) ==
            model.summary({script}));
    }
    const std::vector<bytes> several{scripts_[1], scripts_[2], scripts_[4], scripts_[5],
                                     scripts_[1]};
    json hashes;
    for (const bytes& script : several) hashes.push_back(to_hex(sha256(script).data));
    const std::string merged = "/scripthashes/txs?max_txs=17";
    CHECK(in_settled_order(all_pages(merged, merged + "&after_txid=", hashes.dump())) ==
          in_settled_order(model.history(several)));
    CHECK(client_.get("/scripthashes/txs/summary", hashes.dump()) == model.summary(several));
  }

  void check_transactions(const naive_esplora& model) {
    for (const auto& one : model.entries()) {
      if (one.block != nullptr && !random_.percent(15)) continue;
      const std::string path = "/tx/" + one.txid.hex();
      CHECK(without_descriptions(client_.get(path)) == model.describe(one));
      CHECK(client_.get(path + "/outspends") == model.spends(one));
      CHECK(client_.get(path + "/outspend/0") == model.spends(one)[0]);
      if (one.block == nullptr) continue;
      const json page =
          client_.get(fmt::format("/block/{}/txs/{}", one.block->hash.hex(), one.index / 25 * 25));
      CHECK(without_descriptions(page.at(one.index % 25)) == model.describe(one));
    }
    CHECK(client_.get("/mempool/txids").size() == node_->pool().size());
  }

  bool is_cash_;
  simnode::random_source random_;
  simnode::miner miner_;
  simulation::world world_;
  esplora_client client_{world_};
  simnode::node* node_ = nullptr;
  std::vector<bytes> scripts_;
};

}  // namespace

TEST_CASE("Esplora answers as a naive server would") {
  for (const std::uint64_t seed : seeds(6)) {
    CAPTURE(seed);
    esplora_story{seed}.run();
  }
}

}  // namespace dovetail::test

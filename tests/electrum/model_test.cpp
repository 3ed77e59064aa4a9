// Wallets that follow a few scripts, against a naive server, through all that a chain can do.

#include <doctest/doctest.h>

#include "messages/chain/token.hpp"
#include "tests/electrum/naive_server.hpp"
#include "tests/simulation/world/wallet.hpp"
#include "tests/support/scale.hpp"
#include "tools/simnode/miner.hpp"

namespace dovetail::test {
namespace {

using nlohmann::json;

/// Like a real one, it asks for a history whenever it is told a status. It also asks at random.
class diligent_wallet : public simulation::wallet {
public:
  using wallet::wallet;

  void subscribe(const std::vector<bytes>& scripts, bool in_batch) {
    auto batch = json::array();
    const auto add = [&](const char* method, const json& params) {
      const json line = request(method, params);
      asked_[line["id"]] = line;
      in_batch ? batch.push_back(line) : send_line(line.dump());
    };
    add("blockchain.headers.subscribe", json::array());
    for (const bytes& script : scripts) {
      add("blockchain.scripthash.subscribe", {script_hash_of(script)});
      // It holds the batch's answers back for longer.
      add("blockchain.scripthash.get_balance", {script_hash_of(script)});
    }
    if (in_batch) send_line(batch.dump());
  }

  /// One at a time for a script, so that the answers come in the order of their snapshots.
  void fetch(const std::string& script) {
    if (std::exchange(scripts_[script].is_fetching, true)) {
      scripts_[script].fetches_again = true;
      return;
    }
    const json line = request("blockchain.scripthash.get_history", {script});
    asked_[line["id"]] = line;
    send_line(line.dump());
  }

  void react(bool nothing_may_vanish) {
    for (; read_ < heard().size(); ++read_) {
      const json& line = heard()[read_];
      for (const json& message : line.is_array() ? line : json::array({line}))
        take(message, nothing_may_vanish);
    }
  }

  void check_at_rest(const naive_server& model, const std::vector<bytes>& scripts,
                     const simnode::node& node) {
    CHECK(tip_["hex"] == to_hex(node.tree()[node.tip()].raw.first(block_header_bytes)));
    CHECK(tip_["height"] == node.height());
    for (const bytes& script : scripts) {
      const followed& own = scripts_[script_hash_of(script)];
      CHECK(own.status == status_of(model.history(script)));
      CHECK_MESSAGE(!own.is_owed_news, "a history did not match its status, and nothing followed");
      for (const auto& [status, tip] : own.told) {
        if (tops_.contains(status)) CHECK_MESSAGE(tip >= tops_[status], "a header came late");
      }
    }
  }

private:
  struct followed {
    std::optional<json> status;
    std::set<std::string> txids;
    /// Each status that was notified, with the height that had been announced by then.
    std::vector<std::pair<json, json>> told;
    bool is_fetching = false;
    bool fetches_again = false;
    bool is_owed_news = false;
  };

  void take(const json& message, bool nothing_may_vanish) {
    // A parent can be evicted before it is fetched, and its child stays until a listing shows that.
    if (!nothing_may_vanish && message.contains("error") &&
        message.dump().find("its parent") != std::string::npos) {
      const std::string script = asked_[message["id"]]["params"][0];
      scripts_[script].is_fetching = false;
      return fetch(script);
    }
    REQUIRE_MESSAGE(!message.contains("error"), message.dump());
    const bool is_news = !message.contains("id");
    const json& asked = is_news ? message : asked_[message["id"]];
    const json& value = is_news ? message["params"].back() : message["result"];
    if (asked.is_null()) return;
    if (asked["method"] == "blockchain.headers.subscribe") {
      tip_ = value;
    } else if (asked["method"] == "blockchain.scripthash.subscribe") {
      followed& own = scripts_[asked["params"][0]];
      own.status = value;
      own.is_owed_news = false;
      if (is_news && !tip_.is_null()) own.told.emplace_back(value, tip_["height"]);
      fetch(asked["params"][0]);
    } else if (asked["method"] == "blockchain.scripthash.get_history") {
      take_history(asked["params"][0], value, nothing_may_vanish);
    }
  }

  void take_history(const std::string& script, const json& history, bool nothing_may_vanish) {
    followed& own = scripts_[script];
    std::set<std::string> txids;
    json& top = tops_[status_of(history)] = 0;
    for (const json& entry : history) {
      txids.insert(entry["tx_hash"]);
      top = std::max(top, entry["height"]);
    }
    CHECK(txids.size() == history.size());
    if (nothing_may_vanish) CHECK(std::ranges::includes(txids, own.txids));
    own.txids = txids;
    own.is_owed_news |= own.status && own.status != status_of(history);
    own.is_fetching = false;
    if (std::exchange(own.fetches_again, false)) fetch(script);
  }

  std::size_t read_ = 0;
  std::map<int, json> asked_;
  std::map<std::string, followed> scripts_;
  /// The highest block in the history that has each status.
  std::map<json, json> tops_;
  json tip_;
};

class electrum_story {
public:
  explicit electrum_story(std::uint64_t seed)
      : random_{seed}, miner_{"bch-regtest", seed}, world_{seed} {
    for (std::uint64_t number = 0; number < 12; ++number)
      scripts_.push_back(simnode::address_script(number));
    scripts_.push_back(simnode::op_return_script({{1, 2}}));
    node_ = &world_.add_node("a", miner_.tree(), miner_.extend(simnode::genesis_id, first_blocks));
    node_->acts = {.latency = one_of({0ms, 5ms, 80ms}), .readmits_transactions = true};
    world_.plan.settings.electrum = {{.nodes = {"a"}, .tcp = config::endpoint{}}};
    world_.plan.settings.mempool.reconcile = 5s;
    world_.jitter = one_of({0ms, 2ms, 30ms});
    world_.commit_time = one_of({1ms, 40ms});
    world_.read_time = one_of({1ms, 1ms, 60ms});
    world_.faulty_reads = {.sluggish = random_.percent(50) ? 30 : 0,
                           .slow = random_.percent(30) ? 5 : 0};
    world_.start();
    REQUIRE(world_.run_until([&] { return world_.synced(1); }));
    // The first script is then long enough for a memo and an account.
    mine(payments(70, 0));
    world_.run_for(5s);
  }

  void run() {
    for (int step = 0; step < 30; ++step) {
      if (step % 10 == 0) wallets_.emplace_back(world_).subscribe(scripts_, random_.percent(50));
      cause_something();
      advance(one_of({0ms, 3ms, 40ms, 400ms, 3000ms}));
      if (step % 15 == 14) {
        check_at_rest();
      } else if (!awaits_listing_ && random_.percent(40)) {
        check_wallets(4s);
      }
    }
  }

private:
  static constexpr block_height first_blocks = 30;

  std::chrono::milliseconds one_of(std::initializer_list<std::chrono::milliseconds> choices) {
    return choices.begin()[random_.below(choices.size())];
  }
  const bytes& any_script() { return scripts_[random_.below(scripts_.size())]; }

  void advance(duration time) {
    world_.run_until(
        [&] {
          for (auto& each : wallets_) each.react(is_calm_);
          if (!wallets_.empty() && random_.percent(2))
            wallets_[random_.below(wallets_.size())].fetch(script_hash_of(any_script()));
          return false;
        },
        time);
  }

  /// Parents first. None spends a coinbase that a reorganisation can take away.
  std::vector<simnode::raw_transaction> payments(int count, std::optional<int> favoured = {}) {
    const naive_server model{*node_};
    std::vector<naive_server::output> coins;
    std::ranges::copy_if(model.outputs(), std::back_inserter(coins), [&](const auto& each) {
      return !each.spent_at && each.paid.value > 10'000 && each.paid.script[0] != 0x6a &&
             (each.paid.value != 5'000'000'000 || each.height <= first_blocks);
    });
    std::vector<simnode::raw_transaction> made;
    while (std::ssize(made) < count) {
      transaction next;
      std::int64_t value = -200 - static_cast<std::int64_t>(random_.below(100));
      for (auto inputs = 1 + random_.below(2); inputs > 0; --inputs) {
        const std::size_t at = random_.percent(50) ? coins.size() - 1 : random_.below(coins.size());
        next.inputs.push_back({coins[at].point, {1, 1}});
        value += coins[at].paid.value;
        coins.erase(coins.begin() + static_cast<std::ptrdiff_t>(at));
      }
      // The last goes to a stranger, whose spends can change the height of a wallet's entry.
      next.outputs = {{value / 3, with_any_token(favoured ? scripts_[*favoured] : any_script())},
                      {value - value / 3, simnode::address_script(100 + random_.below(50))}};
      for (std::uint32_t index = 0; index < 2; ++index) {
        if (next.outputs[index].script[0] != 0x6a && next.outputs[index].value > 10'000)
          coins.push_back({{next.txid(), index}, next.outputs[index]});
      }
      made.emplace_back(next);
    }
    return made;
  }

  bytes with_any_token(const bytes& script) {
    if (script[0] == 0x6a || !random_.percent(25)) return script;
    static const bytes commitment{7};
    token_view token{hash256{{9}}, static_cast<std::int64_t>(random_.next() >> 1U)};
    if (random_.percent(50)) token = {token.category, 0, nft_capability::minting, commitment};
    return encode_token_output(token, script);
  }

  /// With all that waits, in an order that may put children first.
  void mine(std::vector<simnode::raw_transaction> mined, int empty_blocks = 0) {
    for (const auto& waiting : node_->pool().transactions()) mined.push_back(waiting);
    std::ranges::sort(mined, {}, &simnode::raw_transaction::txid);
    const auto below = miner_.extend(node_->tip(), empty_blocks / 2);
    node_->set_tip(miner_.extend(miner_.extend_with(below, mined), empty_blocks / 2));
  }

  void mine_only_parents() {
    auto waiting = node_->pool().transactions();
    std::erase_if(waiting, [&](const simnode::raw_transaction& each) {
      return std::ranges::any_of(transaction_view{each.raw}.inputs(), [&](const input_view& input) {
        return node_->pool().find(input.previous.hash) != nullptr;
      });
    });
    node_->set_tip(miner_.extend_with(node_->tip(), waiting));
  }

  void announce(bool children_first) {
    auto made = payments(3);
    if (children_first) std::ranges::reverse(made);
    for (const auto& each : made) {
      if (!wallets_.empty() && random_.percent(30)) {
        watched_[each.txid] =
            wallets_[0].send("blockchain.transaction.subscribe", {each.txid.hex()});
      }
      node_->add_transaction(each);
      advance(one_of({0ms, 100ms}));
    }
  }

  /// What the lowest of the old blocks held is mined again, higher up, returns to the mempool, or
  /// meets a rival.
  void reorganise() {
    const auto depth = static_cast<block_height>(1 + random_.below(4));
    const block_height fork = std::max(first_blocks + 1, node_->height() - depth);
    if (fork == node_->height()) return;
    std::vector<simnode::raw_transaction> again;
    const block lowest = block::parse(miner_[node_->chain()[fork + 1]].raw);
    if (random_.percent(50))
      again.assign(lowest.transactions.begin() + 1, lowest.transactions.end());
    if (again.size() == 1 && random_.percent(50)) again = {miner_.replacement(again[0])};
    node_->set_tip(miner_.extend_with(miner_.extend(node_->chain()[fork], depth), again));
  }

  void cause_something() {
    const auto waiting = node_->pool().transactions();
    const auto choice = random_.below(is_calm_ ? 7 : 11);
    if (choice < 3) return announce(choice == 0);
    if (choice == 3) return mine(payments(static_cast<int>(random_.below(4))));
    if (choice == 4) return mine_only_parents();
    if (choice == 5) return mine(payments(2, 0), random_.percent(20) ? 300 : 4);
    if (choice == 6) return advance(10s);
    // Only a listing shows an eviction, or what a reorganisation has put back.
    awaits_listing_ |= choice < 10 || waiting.empty();
    if (choice < 9 || waiting.empty()) return reorganise();
    const auto& victim = waiting[random_.below(waiting.size())];
    choice == 9 ? node_->pool().evict(victim.txid)
                : node_->add_transaction(miner_.replacement(victim));
  }

  naive_server check_wallets(duration after) {
    advance(after);
    naive_server model{*node_};
    for (auto& each : wallets_) each.check_at_rest(model, scripts_, *node_);
    return model;
  }

  void check_at_rest() {
    // Long enough for two listings, and so for an eviction.
    const naive_server model = check_wallets(70s);
    awaits_listing_ = false;
    for (const auto& [txid, id] : watched_) {
      CHECK(wallets_[0].last_notified(txid.hex()).value_or(wallets_[0].await(id)["result"]) ==
            model.height(txid));
    }
    simulation::wallet other{world_};
    for (const bytes& script : scripts_) {
      const std::string hash = script_hash_of(script);
      CHECK(other.call("blockchain.scripthash.get_history", {hash}) == model.history(script));
      CHECK(other.call("blockchain.scripthash.get_status", {hash}) ==
            status_of(model.history(script)));
      for (const char* filter : {"include_tokens", "exclude_tokens", "tokens_only"}) {
        CHECK(other.call("blockchain.scripthash.get_balance", {hash, filter}) ==
              model.balance(script, filter));
        CHECK(other.call("blockchain.scripthash.listunspent", {hash, filter}) ==
              model.unspent(script, filter));
      }
    }
    other.leave();
    CHECK(world_.log_lines_with("failed") == 0);
  }

  simnode::random_source random_;
  simnode::miner miner_;
  simulation::world world_;
  /// Nothing is replaced, evicted or reorganised, so nothing may leave a history.
  bool is_calm_ = random_.percent(35);
  bool awaits_listing_ = false;
  simnode::node* node_ = nullptr;
  std::vector<bytes> scripts_;
  std::deque<diligent_wallet> wallets_;
  /// With the id of the first wallet's subscription.
  std::map<hash256, int> watched_;
};

}  // namespace

TEST_CASE("wallets see what a naive server would show them") {
  for (const std::uint64_t seed : seeds(12)) {
    CAPTURE(seed);
    electrum_story{seed}.run();
  }
}

}  // namespace dovetail::test

// A consumer moves between two stores of one node, and is killed at random.

#include "storage/payments/feed.hpp"
#include "tests/storage/query/fixture.hpp"
#include "tests/support/scale.hpp"
#include "tools/simnode/random.hpp"

namespace dovetail::test {
namespace {

constexpr std::uint8_t watched_owners = 3;
/// By "txid:index", with each one's height; -1 in the mempool.
using payment_book = std::map<std::string, block_height>;

void enter_payments(const transaction& payer, block_height height, payment_book& book) {
  for (std::size_t index = 0; index < payer.outputs.size(); ++index) {
    const bytes script = to_bytes(locking_bytecode_of(payer.outputs[index].script));
    for (std::uint8_t number = 0; number < watched_owners; ++number) {
      if (script == owner(number)) book[fmt::format("{}:{}", payer.txid().hex(), index)] = height;
    }
  }
}

/// Each transaction spends one coin, so those with the same coin are rivals.
struct node_moment {
  int tip = query_fixture::genesis;
  std::map<outpoint, transaction> mempool;
};

/// The node's whole past, and two stores that each follow it at their own pace. A store also has a
/// second node, which hears of some transactions first and keeps some longer.
class paying_world {
public:
  explicit paying_world(std::uint64_t seed) : random{seed} {}

  void change_node() {
    node_moment now = past_.back();
    const auto choice = random.below(10);
    if (choice < 5) {
      add_transaction(now);
    } else if (choice < 6 && !now.mempool.empty()) {
      now.mempool.erase(std::next(now.mempool.begin(), random.below(now.mempool.size())));
    } else if (choice < 9) {
      mine(now);
    } else {
      reorganise(now);
    }
    past_.push_back(std::move(now));
  }

  /// Blocks are saved in any order, which leaves gaps.
  void change_store(std::size_t which) {
    query_fixture& store = stores[which];
    const auto choice = random.below(4);
    if (choice == 0) {
      const std::size_t lag = which == 0 ? 0 : random.below(15);
      seen_[which] = std::max(seen_[which], past_.size() - std::min(past_.size(), lag + 1));
      store.follow(1, past_[seen_[which]].tip);
    } else if (choice == 1) {
      const node_id node = random.percent(60) ? 1 : 2;
      copy_mempool(store, node, node == 1 ? past_[seen_[which]] : past_.back());
    } else {
      for (const int index : store.chain(1)) {
        if (random.percent(60) && saved_[which].insert(index).second) store.save(index);
      }
    }
  }

  void catch_up(std::size_t which) {
    query_fixture& store = stores[which];
    seen_[which] = past_.size() - 1;
    store.follow(1, past_.back().tip);
    for (const int index : store.chain(1)) {
      if (saved_[which].insert(index).second) store.save(index);
    }
    copy_mempool(store, 1, past_.back());
  }

  /// So that the chain is the longest there has been, as a real node's ends up.
  void outgrow_stale_blocks() {
    node_moment now = past_.back();
    const block_height highest = std::ranges::max(tree().blocks, {}, &made_block::height).height;
    while (tree().blocks[now.tip].height < highest + 3) mine(now);
    add_transaction(now);
    past_.push_back(std::move(now));
  }

  payment_book mined_up_to(const std::string& hash) const {
    payment_book book;
    const auto& all = tree().blocks;
    const auto top = std::ranges::find(all, hash256::parse(hash).value(), &made_block::hash);
    for (const int index : tree().branch(static_cast<int>(top - all.begin()))) {
      for (const auto& each : all[index].content.transactions) {
        enter_payments(each, all[index].height, book);
      }
    }
    return book;
  }

  payment_book node_payments(int confirmations) const {
    const auto chain = tree().branch(past_.back().tip);
    const int top = chain.at(chain.size() - std::max(confirmations, 1));
    payment_book book = mined_up_to(tree().blocks[top].hash.hex());
    if (confirmations > 0) return book;
    for (const auto& [coin, each] : past_.back().mempool) enter_payments(each, -1, book);
    return book;
  }

  simnode::random_source random;
  std::array<query_fixture, 2> stores{query_fixture{2}, query_fixture{2, {.key_bits = 6}}};

private:
  const query_fixture& tree() const { return stores[0]; }

  void add_transaction(node_moment& now) {
    const auto coin = static_cast<std::uint32_t>(past_.size() / 2 + random.below(6));
    const outpoint spent{hash256{{1}}, coin};
    for (const int index : tree().branch(now.tip)) {
      for (const auto& each : tree().blocks[index].content.transactions) {
        if (each.inputs[0].previous == spent) return;
      }
    }
    std::vector<transaction_output> outputs(1 + random.below(4));
    for (transaction_output& each : outputs) {
      each = {static_cast<std::int64_t>(random.below(1'000'000)), any_owner()};
      if (random.percent(20)) each.script = encode_token_output({spent.hash, 5}, each.script);
    }
    now.mempool[spent] = spending({spent}, outputs);
  }

  bytes any_owner() { return owner(static_cast<std::uint8_t>(random.below(2 * watched_owners))); }

  void mine(node_moment& now) {
    if (random.percent(30)) add_transaction(now);
    const auto tag = static_cast<std::uint32_t>(tree().blocks.size());
    std::vector<transaction> taken{coinbase(tag, {{50, any_owner()}})};
    std::erase_if(now.mempool, [&](const auto& each) {
      const bool is_mined = random.percent(60);
      if (is_mined) taken.push_back(each.second);
      return is_mined;
    });
    stores[1].make(now.tip, taken);
    now.tip = stores[0].make(now.tip, taken);
  }

  void reorganise(node_moment& now) {
    const auto depth = 1 + random.below(random.percent(20) ? 12 : 3);
    for (std::uint64_t i = 0; i < depth && now.tip != query_fixture::genesis; ++i) {
      const made_block& lost = tree().blocks[now.tip];
      for (const auto& each : std::span{lost.content.transactions}.subspan(1)) {
        if (random.percent(70)) now.mempool[each.inputs[0].previous] = each;
      }
      now.tip = lost.parent;
    }
    for (auto left = random.percent(20) ? 0 : depth + 1; left > 0; --left) mine(now);
  }

  static void copy_mempool(query_fixture& store, node_id node, const node_moment& wanted) {
    mempool_change change{node, {}, store.source.mempool(node)};
    for (const auto& [coin, each] : wanted.mempool) {
      if (std::erase(change.evicted, each.txid()) > 0) continue;
      change.added.push_back({each.txid(), std::make_shared<const bytes>(each.serialize())});
    }
    store.commit({.mempools = {change}});
  }

  std::vector<node_moment> past_{1};
  std::array<std::size_t, 2> seen_{};
  std::array<std::set<int>, 2> saved_;
};

/// Keeps what a merchant's database would, and checks each event as it applies it.
class paid_consumer {
public:
  explicit paid_consumer(paying_world& world)
      : confirmations{world.random.percent(70) ? 0 : static_cast<int>(1 + world.random.below(3))},
        world_{world} {}

  void restart() {
    simnode::random_source& random = world_.random;
    which = random.below(2);
    std::erase_if(book, [](const auto& each) { return each.second < 0; });
    payments::request asked{.confirmations = confirmations, .node = "a", .follow = true};
    cursor_.empty() ? void(asked.from = 0) : void(asked.after = payments::cursor::parse(cursor_));
    if (owners < watched_owners && random.percent(10)) ++owners;
    for (std::uint8_t number = 0; number < owners; ++number) {
      asked.watched.push_back({to_hex(owner(number)), payments::watched_text::kind::script});
    }
    const payments::feed_limits limits{.events_per_step = 1 + random.below(8),
                                       .entries_per_probe = 2 + random.below(30),
                                       .candidates = 2 + random.below(30),
                                       .block_cost = random.percent(50) ? 0 : 10'000,
                                       .measured_blocks = random.percent(50) ? 0 : 100,
                                       .probed_scripts = random.below(2 * watched_owners),
                                       .rows_per_read = random.percent(50) ? 2 : 100,
                                       .mempool_changes = random.percent(50) ? 2 : 100};
    feed_.emplace(std::move(asked), payments::feed_setting{.limits = limits});
  }

  /// Returns whether there is more to do at once.
  bool take_step(unsigned death_percent) {
    query::deadline end;
    if (world_.random.percent(30)) end.time = {};
    const auto batch = feed_->next(world_.stores[which].source, end);
    for (const json& event : batch.events) {
      if (world_.random.percent(death_percent)) {
        restart();
        return true;
      }
      apply(event);
    }
    return batch.then == payments::feed::state::working;
  }

  const int confirmations;
  std::size_t which = 0;
  /// The others are added to its list now and then, as it restarts.
  std::uint8_t owners = 1;
  payment_book book;
  std::map<std::string, int> kinds;

private:
  void apply(const json& event) {
    INFO(event.dump());
    const std::string kind = event.at("event");
    ++kinds[kind];
    if (kind == "payment") {
      apply_payment(event);
    } else if (kind == "rewind") {
      std::erase_if(book, [&](const auto& each) {
        if (each.second > event.at("height")) voided_.insert(each.first.substr(0, 64));
        return each.second > event.at("height");
      });
    } else if (kind == "dropped") {
      const std::string txid = event.at("transaction_hash");
      REQUIRE(event.at("reason") != "mined");
      const bool was_voided = voided_.erase(txid) > 0 && event.at("reason") == "replaced";
      const auto erased = std::erase_if(
          book, [&](const auto& each) { return each.second < 0 && each.first.starts_with(txid); });
      REQUIRE((erased > 0 || was_voided));
    } else if (owners == watched_owners && event.at("held_up").is_null() &&
               !event.at("hash").is_null()) {
      // With confirmations, the cursor may be from a store that was further on.
      payment_book mined = book;
      std::erase_if(mined, [&](const auto& each) {
        return each.second < 0 || each.second > event.at("height");
      });
      REQUIRE(mined == world_.mined_up_to(event.at("hash")));
    }
    cursor_ = event.at("cursor");
  }

  void apply_payment(const json& event) {
    const auto key = fmt::format("{}:{}", event.at("transaction_hash").get<std::string>(),
                                 event.at("output_index").get<int>());
    REQUIRE((!book.contains(key) || book.at(key) < 0));
    book[key] = event.at("height").is_null() ? -1 : event.at("height").get<block_height>();
    if (book[key] < 0 || cursor_.empty()) return;
    REQUIRE(payments::cursor::parse(cursor_).at <
            payments::cursor::parse(event.at("cursor").get<std::string>()).at);
  }

  paying_world& world_;
  std::string cursor_;
  std::set<std::string> voided_;
  std::optional<payments::feed> feed_;
};

}  // namespace

TEST_CASE("payments: a consumer that is killed and moved ends with the node's, none twice") {
  std::map<std::string, int> kinds;
  const auto chosen = seeds(12);
  for (const std::uint64_t seed : chosen) {
    CAPTURE(seed);
    paying_world world{seed};
    paid_consumer consumer{world};
    const unsigned death_percent = seed % 3 * 3;
    const auto finish = [&] {
      while (consumer.owners < watched_owners) consumer.restart();
      world.outgrow_stale_blocks();
      world.catch_up(consumer.which);
      while (consumer.take_step(0)) continue;
      // A round that had begun earlier does not see the last changes.
      while (consumer.take_step(0)) continue;
      REQUIRE(consumer.book == world.node_payments(consumer.confirmations));
    };
    consumer.restart();
    for (int round = 1; round <= 90; ++round) {
      world.change_node();
      for (auto left = world.random.below(8); left > 0; --left) {
        world.change_store(world.random.below(2));
        while (consumer.take_step(death_percent) && world.random.percent(80)) continue;
      }
      if (round % 30 == 0) finish();
      if (world.random.percent(death_percent)) consumer.restart();
    }
    for (const auto& [kind, count] : consumer.kinds) kinds[kind] += count;
  }
  for (const char* kind : {"payment", "rewind", "dropped", "tip"})
    CHECK(kinds[kind] > 10 * std::ssize(chosen) / 12);
}

}  // namespace dovetail::test

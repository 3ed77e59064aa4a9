#include <doctest/doctest.h>

#include <fstream>

#include "messages/chain/address.hpp"
#include "messages/wallet/wallet.hpp"
#include "storage/core/webhook_rows.hpp"
#include "storage/read/reader/reader.hpp"
#include "tests/simulation/shop.hpp"
#include "tests/storage/test_disk.hpp"
#include "tests/support/scale.hpp"
#include "tools/simnode/miner.hpp"

namespace dovetail::simulation {
namespace {

/// The master key of BIP32's first test vector, with the prefix of test networks.
constexpr const char* shop_descriptor =
    "pkh(tpubD6NzVbkrYhZ4XgiXtGrdW5XDAPFCL9h7we1vwNCpn8tGbBcgfVYjXyhWo4E1xkh56hjod1RhGjxbaTLV3X4Fy"
    "WuejifB9jusQ46QzG87VKp/<0;1>/*)";
constexpr std::uint32_t shop_gap = 3;
constexpr std::uint32_t shop_indexes = 60;

/// A shop with a wallet, and a node whose chain and mempool it pays into.
struct shop_world {
  explicit shop_world(std::uint64_t seed = 1) : random{seed}, host{seed}, till{host, seed} {
    till.use_wallet(shop_descriptor);
    till.hook().gap = shop_gap;
    host.plan.settings.mempool.reconcile = 2s;
    node.acts.whitelisted = true;
  }

  static const bytes& script_at(std::uint32_t chain, std::uint32_t index) {
    static const auto scripts = [] {
      std::array<std::vector<bytes>, 2> all;
      const auto chains =
          dovetail::wallet::read_wallet(shop_descriptor, simnode::network_named("bch-regtest"));
      for (std::uint32_t at = 0; at < 2 * shop_indexes; ++at)
        all.at(at % 2).push_back(chains.at(at % 2).script_at(at / 2));
      return all;
    }();
    return scripts.at(chain).at(index);
  }

  transaction paying(const bytes& script) {
    return {.inputs = {{{hash256{{7}}, ++coins}}}, .outputs = {{coins, script}}};
  }
  void mine(const std::vector<transaction>& transactions) {
    node.set_tip(miner.extend_with(node.tip(), {transactions.begin(), transactions.end()}));
  }
  nlohmann::json status() { return host.ask_admin({"webhooks"}).at("result").at("webhooks").at(0); }

  simnode::random_source random;
  simnode::miner miner{"bch-regtest"};
  world host;
  shop till;
  simnode::node& node = host.add_node("a", miner.tree(), miner.extend(simnode::genesis_id, 3));
  std::uint32_t coins = 0;
};

/// Keeps its own account of the node's view, from which it works out the wallet's payments.
class random_trade : public shop_world {
public:
  explicit random_trade(std::uint64_t seed) : shop_world{seed} {
    till.hook().spends = random.percent(50);
    till.hook().tips = random.percent(50);
    till.failing_percent = 25;
    host.jitter = random.percent(50) ? 0ms : 30ms;
    host.commit_time = random.percent(50) ? 1ms : 40ms;
    host.faulty_reads = {.sluggish = 30, .failing = random.percent(50) ? 0 : 3};
    host.start();
  }

  void change() {
    const auto choice = random.below(20);
    if (choice < 9) {
      for (auto left = 1 + random.below(3); left > 0; --left) add_transaction();
    } else if (choice < 10 && !waiting_.empty()) {
      waiting_.erase(waiting_.begin() + static_cast<int>(random.below(waiting_.size())));
    } else if (choice < 13) {
      mine_some();
    } else if (choice < 15) {
      reorganise();
    } else if (choice < 16 && listed_ < 3) {
      till.list(simnode::address_script(outsiders + listed_++));
    } else if (choice < 18) {
      host.start();
      deaths_ = 0;
    } else if (++deaths_ < 5) {
      const std::array<actor_id, 4> victims{to::webhook, to::webhook, to::store_writer,
                                            to::publisher};
      host.send(victims.at(random.below(victims.size())), msg::crash{});
    }
    tell_node();
    host.run_for(std::array<duration, 4>{1ms, 30ms, 300ms, 3s}.at(random.below(4)));
  }

  void calm_down() {
    till.failing_percent = 0;
    host.faulty_reads = {};
    // An eviction takes two listings to show.
    for (int left = 60; left > 0 && !has_node_view(); --left) host.run_for(5s);
    REQUIRE(has_node_view());
    host.run_for(20s);
    // Something that waits means a failure's pause, and more may be behind it.
    for (int left = 60; left > 0 && is_waiting(); --left) host.run_for(10s);
  }

  /// Pays every address that is needed to reach the last one paid.
  void bridge_gaps() {
    for (std::uint32_t chain = 0; chain < 2; ++chain) {
      for (std::uint32_t index = shop_gap - 1; index < highest_; index += shop_gap)
        waiting_.push_back(paying(script_at(chain, index)));
    }
    tell_node();
  }

  /// To the scripts that a scan with this gap finds, and to the listed ones.
  shop::book expected(std::uint32_t gap) const {
    std::set<bytes> paid;
    for_each_in_view([&](const transaction& each, block_height /*height*/) {
      for (const auto& output : each.outputs) paid.insert(output.script);
    });
    std::set<bytes> watched;
    for (std::uint32_t number = 0; number < listed_; ++number)
      watched.insert(simnode::address_script(outsiders + number));
    for (std::uint32_t chain = 0; chain < 2; ++chain) {
      for (std::uint32_t index = 0, end = gap; index < std::min(end, shop_indexes); ++index) {
        watched.insert(script_at(chain, index));
        if (paid.contains(script_at(chain, index))) end = index + 1 + gap;
      }
    }
    shop::book book;
    for_each_in_view([&](const transaction& each, block_height height) {
      const std::string txid = each.txid().hex();
      for (std::size_t index = 0; index < each.outputs.size(); ++index) {
        if (watched.contains(each.outputs[index].script))
          book[fmt::format("{}:{}", txid, index)] = height;
      }
      const outpoint& spent = each.inputs[0].previous;
      const std::string source = fmt::format("{}:{}", spent.hash.hex(), spent.index);
      if (till.hook().spends && book.contains(source)) book[txid + " spends " + source] = height;
    });
    return book;
  }

private:
  static constexpr std::uint64_t outsiders = 1ULL << 40U;
  static constexpr block_height first_height = 4;

  bool has_node_view() {
    query::reader source{host.store().connection()};
    const query::reader::snapshot current{source};
    return host.synced(1) && std::ranges::is_permutation(source.mempool(1), node.pool().txids());
  }

  bool is_waiting() const {
    return host.logic(to::webhook)->state().at("webhooks").at(0).at("waiting") != 0;
  }

  void for_each_in_view(const std::function<void(const transaction&, block_height)>& visit) const {
    for (block_height height = first_height; const auto& block : blocks_) {
      for (const transaction& each : block) visit(each, height);
      ++height;
    }
    for (const transaction& each : waiting_) visit(each, -1);
  }

  /// On the window's edge, just past it, or well under it.
  bytes any_script() {
    if (random.percent(20)) return simnode::address_script(outsiders + random.below(4));
    const auto index = static_cast<std::uint32_t>(
        random.percent(25) ? random.below(highest_ + 1)
                           : std::max(highest_, shop_gap) - shop_gap + random.below(shop_gap + 3));
    highest_ = std::min(std::max(highest_, index), shop_indexes - 1);
    return script_at(random.percent(70) ? 0 : 1, std::min(index, highest_));
  }

  /// It may replace one that waits, or spend from any in the view.
  void add_transaction() {
    transaction made = paying(any_script());
    if (random.percent(50)) made.outputs.push_back({1, any_script()});
    std::vector<outpoint> sources;
    for_each_in_view([&](const transaction& each, block_height) {
      sources.push_back({each.txid(), 0});
    });
    if (!waiting_.empty() && random.percent(20)) {
      made.inputs = waiting_[random.below(waiting_.size())].inputs;
    } else if (!sources.empty() && random.percent(30)) {
      made.inputs = {{sources[random.below(sources.size())]}};
    }
    std::erase_if(waiting_, [&](const transaction& each) { return each.inputs == made.inputs; });
    waiting_.push_back(std::move(made));
    drop_invalid();
  }

  void drop_invalid() {
    std::set<hash256> known{hash256{{7}}};
    std::set<outpoint> spent;
    const auto takes = [&](const transaction& each) {
      const outpoint& coin = each.inputs[0].previous;
      return known.contains(coin.hash) && spent.insert(coin).second &&
             known.insert(each.txid()).second;
    };
    for (const auto& block : blocks_) std::ranges::for_each(block, takes);
    std::erase_if(waiting_, std::not_fn(takes));
  }

  /// A block with some of those that wait, and one that nobody has seen.
  simnode::block_id block_on(simnode::block_id parent) {
    if (random.percent(60)) add_transaction();
    std::vector<transaction> taken;
    std::set<hash256> left;
    std::erase_if(waiting_, [&](const transaction& each) {
      const bool is_taken = random.percent(70) && !left.contains(each.inputs[0].previous.hash);
      is_taken ? taken.push_back(each) : void(left.insert(each.txid()));
      return is_taken;
    });
    blocks_.push_back(taken);
    return miner.extend_with(parent, {taken.begin(), taken.end()});
  }

  void mine_some() { node.set_tip(block_on(node.tip())); }

  void reorganise() {
    const auto depth = std::min<std::size_t>(1 + random.below(3), blocks_.size());
    simnode::block_id tip = node.tip();
    for (std::size_t i = 0; i < depth; ++i, tip = miner[tip].parent) {
      std::erase_if(blocks_.back(), [&](const transaction&) { return random.percent(30); });
      waiting_.insert(waiting_.begin(), blocks_.back().begin(), blocks_.back().end());
      blocks_.pop_back();
    }
    drop_invalid();
    for (std::size_t i = 0; i <= depth; ++i) tip = block_on(tip);
    node.set_tip(tip);
  }

  void tell_node() {
    drop_invalid();
    std::set<hash256> wanted;
    for (const transaction& each : waiting_) {
      wanted.insert(each.txid());
      if (node.pool().find(each.txid()) == nullptr) node.add_transaction(each);
    }
    for (const hash256& txid : node.pool().txids()) {
      if (!wanted.contains(txid)) node.pool().evict(txid);
    }
  }

  std::vector<std::vector<transaction>> blocks_;
  std::vector<transaction> waiting_;
  std::uint32_t highest_ = 0;
  std::uint32_t listed_ = 0;
  int deaths_ = 0;
};

doctest::String lacking_in(const shop::book& book, const shop::book& wanted) {
  shop::book lacking;
  std::ranges::set_difference(wanted, book, std::inserter(lacking, lacking.end()));
  return lacking.empty() ? "" : nlohmann::json(lacking).dump().c_str();
}

TEST_CASE(
    "webhooks: through failures, kills and reorganisations a shop gets exactly its payments") {
  std::map<std::string, int> types;
  const auto seeds = test::seeds(20);
  for (const std::uint64_t seed : seeds) {
    CAPTURE(seed);
    random_trade trade{seed};
    for (int round = 0; round < 50; ++round) trade.change();
    trade.calm_down();
    // A window never shrinks, so it may still reach past a payment that has been undone.
    REQUIRE(lacking_in(trade.till.entries(), trade.expected(shop_gap)) == "");
    REQUIRE(lacking_in(trade.expected(shop_indexes), trade.till.entries()) == "");
    trade.bridge_gaps();
    trade.calm_down();
    REQUIRE(lacking_in(trade.till.entries(), trade.expected(shop_indexes)) == "");
    REQUIRE(lacking_in(trade.expected(shop_indexes), trade.till.entries()) == "");
    for (const auto& [type, count] : trade.till.types) types[type] += count;
    types["repeat"] += trade.till.repeats;
  }
  for (const char* type : {"payment", "spend", "rewind", "dropped", "tip", "repeat"}) {
    CAPTURE(std::string{type});
    CHECK(types[type] > std::ssize(seeds) / 2);
  }
}

TEST_CASE_FIXTURE(shop_world,
                  "webhooks: the wait doubles up to five minutes, or is what was asked") {
  till.failing_percent = 100;
  mine({paying(script_at(0, 0))});
  host.start();
  const auto waits = [&](std::size_t count) {
    REQUIRE(host.run_until([&] { return till.request_times.size() == count; }, 1h));
    std::vector<std::int64_t> seconds;
    for (std::size_t i = 1; i < count; ++i)
      seconds.push_back((till.request_times[i] - till.request_times[i - 1]) / 1s);
    return seconds;
  };
  CHECK(waits(11) == std::vector<std::int64_t>{1, 2, 4, 8, 16, 32, 64, 128, 256, 300});
  CHECK(status().at("lag_seconds") >= 810);
  CHECK(host.log_lines_with("webhook shop: https://shop.example: it") > 0);

  till.failing_percent = 0;
  waits(12);
  till.request_times.clear();
  till.failing_percent = 100;
  till.retry_after = 7s;
  mine({paying(script_at(0, 1))});
  CHECK(waits(6) == std::vector<std::int64_t>{7, 7, 7, 8, 16});
}

TEST_CASE_FIXTURE(shop_world, "webhooks: a payment that goes while Dovetail is down is dropped") {
  const transaction evicted = paying(script_at(0, 0));
  const transaction kept = paying(script_at(0, 1));
  host.start();
  node.add_transactions({evicted, kept});
  REQUIRE(host.run_until([&] { return till.entries().size() == 2; }));
  host.run_for(1s);
  node.pool().evict(evicted.txid());
  host.start();
  REQUIRE(host.run_until([&] { return till.entries().size() == 1; }));
  CHECK(till.request_times.size() == 3);

  INFO("and is not taken for a repeat when it comes back");
  node.add_transaction(evicted);
  REQUIRE(host.run_until([&] { return till.entries().size() == 2; }));
  CHECK(till.repeats == 0);
}

TEST_CASE_FIXTURE(shop_world,
                  "webhooks: a dead one holds blocks, queues little, and delays no other") {
  constexpr int blocks = 40;
  constexpr int payments_per_block = 10;
  host.plan.settings.scan.keep_blocks = 5;
  host.plan.settings.webhooks.push_back(config::webhook_settings{till.hook()});
  host.plan.settings.webhooks.back().name = "other";
  int to_other = 0;
  host.on_webhook = [&, to_shop = host.on_webhook](const std::string& name, const std::string& id,
                                                   const std::string& body) {
    to_other += name == "other" ? 1 : 0;
    return name == "other" ? webhooks::delivery_result{} : to_shop(name, id, body);
  };
  host.start();
  host.run_for(2s);
  till.failing_percent = 100;
  for (int height = 0; height < blocks; ++height) {
    std::vector<transaction> payments;
    while (payments.size() < payments_per_block) payments.push_back(paying(script_at(0, 0)));
    mine(payments);
    host.run_for(300ms);
  }
  host.run_for(3s);
  CHECK(to_other == blocks * payments_per_block);
  CHECK(status().at("waiting") <= 200);
  CHECK(status().at("blocks_behind") == blocks);
  CHECK(host.progress(1).saved.ranges().front().first == 4);

  till.failing_percent = 0;
  REQUIRE(host.run_until([&] { return host.progress(1).saved.count() == 5; }));
  REQUIRE(host.run_until([&] { return till.entries().size() == blocks * payments_per_block; }));
  host.run_for(1s);
  CHECK(status().at("blocks_behind") == 0);
  CHECK(status().at("problem") == "");
}

TEST_CASE_FIXTURE(shop_world, "webhooks: many addresses added anywhere in the file are caught up") {
  till.hook().wallet_file.clear();
  till.hook().gap.reset();
  for (std::uint32_t index = 0; index < 20; ++index) mine({paying(script_at(0, index))});
  host.start();
  host.run_for(2s);
  CHECK(status().at("problem") == "the address file has no address yet");
  for (std::uint32_t index = 0; index < 20; ++index) {
    till.list(script_at(0, index));
    if (index == 9) REQUIRE(host.run_until([&] { return till.entries().size() == 10; }));
  }
  REQUIRE(host.run_until([&] { return till.entries().size() == 20; }));

  INFO("a bad line is shown, and stops nothing that was watched");
  std::ofstream{till.hook().address_file, std::ios::app} << "nonsense\n";
  host.run_for(2s);
  CHECK(status().at("problem").get<std::string>().starts_with("line 21 of the address file"));
  mine({paying(script_at(0, 3))});
  REQUIRE(host.run_until([&] { return till.entries().size() == 21; }));
}

TEST_CASE_FIXTURE(shop_world, "webhooks: any edit of the file during a stop loses no payment") {
  till.hook().wallet_file.clear();
  till.hook().gap.reset();
  const auto restart_with = [&](const std::vector<std::uint32_t>& indexes) {
    std::ofstream file{till.hook().address_file};
    for (const std::uint32_t index : indexes)
      file << script_to_address(script_at(0, index), simnode::network_named("bch-regtest")).value()
           << '\n';
    file.close();
    host.start();
    host.run_for(5s);
  };
  const auto stored_count = [&] {
    return storage::read_webhook(host.store().connection(), "shop").value().scripts.size();
  };
  for (std::uint32_t index = 0; index < 16; ++index) mine({paying(script_at(0, index))});
  restart_with({0, 15});
  REQUIRE(till.entries().size() == 2);

  restart_with({0, 8, 9, 10, 11, 12, 13, 14, 15});
  CHECK(till.entries().size() == 9);
  CHECK(status().at("watched_from") == 0);

  INFO("what a rewind voids comes again, even for an address that was taken out meanwhile");
  restart_with({8, 1, 2, 9, 3, 4, 5, 6, 0});
  CHECK(till.entries().size() == 15);
  CHECK(stored_count() == 9);
  CHECK(status().at("watched_from") == 20);
  mine({paying(script_at(0, 15)), paying(script_at(0, 1))});
  host.run_for(2s);
  CHECK(till.entries().size() == 16);
  CHECK(till.types["rewind"] == 2);
}

TEST_CASE("webhooks: a power cut at the moment of a request does not lose its event") {
  const test::scratch_directory folder;
  test::test_disk disk;
  shop_world trade;
  std::vector<test::test_disk::operation> done;
  std::string sent_id;
  trade.host.database = folder / "s.db";
  trade.host.on_webhook = [&](const std::string&, const std::string& id, const std::string&) {
    done = disk.operations();
    sent_id = id;
    return webhooks::delivery_result{};
  };
  trade.host.start();
  trade.host.run_for(1s);
  trade.node.add_transaction(trade.paying(shop_world::script_at(0, 0)));
  REQUIRE(trade.host.run_until([&] { return !sent_id.empty(); }));

  const test::scratch_directory left;
  std::mt19937_64 random{1};
  test::test_disk::cut_power(done, 0, random, left.path());
  const auto stored = storage::read_webhook(storage::writer{left / "s.db"}.connection(), "shop");
  REQUIRE(stored.has_value());
  CHECK(stored->events.at(0).id == sent_id);
  CHECK(stored->unconfirmed.size() == 1);
}

}  // namespace
}  // namespace dovetail::simulation

#include "messages/chain/address.hpp"
#include "messages/chain/text.hpp"
#include "tests/end_to_end/scene.hpp"
#include "tests/support/chain_data.hpp"
#include "tools/rig/http_exchange.hpp"

namespace dovetail::test {
namespace {

/// A running Dovetail with HTTP, and a shop's address that is paid 100 in block 1.
struct shop_scene : scene {
  bytes script = simnode::address_script(1ULL << 40);
  std::string address = script_to_address(script, simnode::network_named("bch-regtest")).value();
  simnode::miner chain{"bch-regtest"};
  simnode::block_id first = chain.extend_with(simnode::genesis_id, {paying(100, 1)});
  simnode::server node = serve(chain, chain.extend(first, 2));
  std::uint16_t port = simnode::unused_port();

  shop_scene() {
    start({node.node_argument("a")},
          rig::with_settings(database, fmt::format("[http]\nlisten = {}", port)));
    await("the chain", [&] { return tables.chain("a").size() == 4; });
  }

  transaction paying(std::int64_t value, std::uint32_t coin) const {
    return {.inputs = {{{hash256{{7}}, coin}}}, .outputs = {{value, script}}};
  }
  /// A block with `payer` on `parent`, and `more` empty ones.
  void mine_on(simnode::block_id parent, const transaction& payer, int more) {
    node.with([&](simnode::node& core) {
      core.set_tip(chain.extend(chain.extend_with(parent, {payer}), more));
    });
  }
  simnode::block_id tip() {
    return node.with([](simnode::node& core) { return core.tip(); });
  }
  rig::arguments payments(const rig::arguments& words) const {
    return rig::dovetail_command(rig::joined({"payments", "--db", database}, words));
  }
};

std::string guide_example() {
  const std::string page{as_text(read_file("docs/guides/payments.md"))};
  const std::size_t start = page.find('\n', page.rfind("```python"));
  return page.substr(start, page.find("```", start) - start);
}

/// The guide's example, with its database.
struct example_scene : shop_scene {
  rig::arguments example{"python3", directory / "shop.py", directory / "shop.db",
                         fmt::format("127.0.0.1:{}", port)};
  std::optional<rig::child_process> shop;

  example_scene() { directory.write("shop.py", guide_example()); }

  std::string shop_sql(const std::string& sql) const {
    constexpr auto program =
        "import sqlite3, sys\n"
        "print(*sqlite3.connect(sys.argv[1], isolation_level=None).execute(sys.argv[2]))";
    return rig::run({"python3", "-c", program, directory / "shop.db", sql}).out;
  }
  void add_account(const std::string& added) const {
    shop_sql(fmt::format("INSERT INTO account VALUES('{}', 0)", added));
  }
  void await_balance(const std::string& of, int satoshis) {
    await(fmt::format("a balance of {}", satoshis), [&] {
      return shop_sql(fmt::format("SELECT satoshis FROM account WHERE address = '{}'", of)) ==
             fmt::format("({},)\n", satoshis);
    });
  }
};

}  // namespace

TEST_CASE_FIXTURE(shop_scene, "payments: the command and the route give the same lines") {
  std::string shouted = address;
  for (char& letter : shouted) letter = static_cast<char>(std::toupper(letter));
  directory.write("shop.txt", "\xef\xbb\xbf# till\r\n\r\n" + shouted + "\r\n");
  const auto listed =
      rig::run(payments({"--addresses", directory / "shop.txt", "--from", "0", "--json"}));
  CHECK(listed.status == 0);
  CHECK(lines_with(listed.out, {R"("event":"payment")", address, R"("height":1)"}) == 1);
  CHECK(lines_with(listed.out, {R"("event":"tip","height":3)"}) == 1);

  const std::string body = nlohmann::json{{"addresses", {address}}, {"from", 0}}.dump();
  CHECK(rig::http_exchange(port,
                           fmt::format("POST /v1/payments HTTP/1.0\r\nContent-Length: {}\r\n\r\n{}",
                                       body.size(), body))
            .body == listed.out);

  const auto text =
      rig::run(payments({address, address, "--script", to_hex(script), "--from", "0"})).out;
  CHECK(lines_with(text, {"payment", "100 satoshis to " + address}) == 1);
  const std::string cursor{trim(text.substr(text.rfind(' ')))};
  const auto resumed = rig::run(payments({address, "--after", cursor, "--json"}));
  CHECK(resumed.out == listed.out.substr(listed.out.find('\n') + 1));
}

TEST_CASE_FIXTURE(shop_scene, "payments: bad input is named, and prints no event") {
  const auto refusal = [&](const rig::arguments& words, int status) {
    const auto ended = rig::run(payments(words));
    CHECK(ended.status == status);
    CHECK(ended.out.empty());
    return ended.err;
  };
  directory.write("shop.txt", address + "\n\n" + address + "x\n");
  CHECK(lines_with(refusal({"--addresses", directory / "shop.txt", "--from", "0"}, 2),
                   {"line 3", "is not an address"}) == 1);
  CHECK(lines_with(refusal({"--addresses", directory / "none", "--from", "0"}, 2),
                   {"cannot read"}) == 1);
  CHECK(lines_with(refusal({address, "--after", "12"}, 2), {"is not a cursor"}) == 1);
  CHECK(lines_with(refusal({address, "--after", ""}, 2), {"is not a cursor"}) == 1);
  CHECK(lines_with(refusal({address, "--from", "0", "--confirmations", ""}, 2), {"number"}) == 1);
  CHECK(lines_with(refusal({address}, 2), {"one place to start"}) == 1);
  CHECK(lines_with(refusal({address, "--from", "9"}, 1), {"retry"}) == 1);
}

TEST_CASE_FIXTURE(shop_scene, "payments: --follow tells of a replacement and a reorganisation") {
  rig::child_process follower{payments({address, "--from", "0", "--follow"})};
  const auto hear = [&](const std::vector<std::string>& words) {
    await(words.front(), [&] { return lines_with(follower.out(), words) > 0; });
  };
  hear({"tip", " 3 "});
  node.with([&](simnode::node& core) { core.add_transaction(paying(20, 2)); });
  hear({"payment", "mempool", " 20 satoshis"});
  const simnode::block_id fork = tip();
  mine_on(fork, paying(19, 2), 0);
  hear({"dropped", paying(20, 2).txid().hex(), "replaced by " + paying(19, 2).txid().hex()});
  hear({"payment", " 4 ", " 19 satoshis"});
  mine_on(fork, paying(18, 2), 1);
  hear({"rewind", " 3 "});
  hear({"payment", " 4 ", " 18 satoshis"});
}

TEST_CASE_FIXTURE(shop_scene, "payments: --follow says when Dovetail is killed, and is back") {
  rig::child_process follower{payments({address, "--from", "0", "--follow", "--json"})};
  const auto hear = [&](const char* words, int count) {
    REQUIRE(rig::wait_until([&] { return lines_with(follower.out(), {words}) == count; }));
  };
  hear(R"("out_of_touch":false)", 1);
  indexer->stop(SIGKILL);
  hear(R"("out_of_touch":true)", 1);
  start({node.node_argument("a")});
  hear(R"("out_of_touch":false)", 2);
}

TEST_CASE_FIXTURE(shop_scene, "payments: --follow moves to a spare, and drops nothing") {
  simnode::server spare = serve(chain, tip());
  interrupt();
  start({node.node_argument("a"), spare.node_argument("b")});
  await("the spare", [&] { return tables.chain("b").size() == 4; });
  rig::child_process follower{payments({address, "--from", "0", "--follow", "--json"})};
  const auto hear = [&](const std::vector<std::string>& words) {
    await(words.front(), [&] { return lines_with(follower.out(), words) > 0; });
  };
  node.with([&](simnode::node& core) { core.add_transaction(paying(20, 2)); });
  hear({R"("value_satoshis":20)"});
  hear({R"("node":"a")"});
  // The first node falls behind.
  spare.with([&](simnode::node& core) {
    core.set_tip(chain.extend_with(chain.extend(core.tip(), 7), {paying(30, 3)}));
  });
  hear({R"("value_satoshis":30)"});
  hear({R"("node":"b")", R"("height":11)"});
  CHECK(lines_with(follower.out(), {"dropped"}) == 0);
}

TEST_CASE_FIXTURE(example_scene, "payments: the guide's example keeps a balance through a kill") {
  if (!available(rig::is_installed("python3"), "python3")) return;
  CHECK(lines_with(rig::run(example).err, {"nothing to watch"}) == 1);
  add_account(address);
  shop.emplace(example);
  await_balance(address, 100);
  const simnode::block_id fork = tip();
  mine_on(fork, paying(20, 2), 1);
  await_balance(address, 120);
  shop->stop(SIGKILL);
  mine_on(fork, paying(3, 2), 2);
  shop.emplace(example);
  await_balance(address, 103);
  CHECK(shop->running());
}

TEST_CASE_FIXTURE(example_scene, "payments: the guide's example credits an account that is added") {
  if (!available(rig::is_installed("python3"), "python3")) return;
  rig::run(example);
  add_account(address);
  shop.emplace(example);
  await_balance(address, 100);
  std::uint32_t accounts = 0;
  // Pays a new address, and then the first one, so that its balance shows how far the example is.
  const auto pay_new_address = [&](std::int64_t value, simnode::block_id parent) {
    const bytes paid = simnode::address_script((1ULL << 41) + ++accounts);
    const transaction payer{.inputs = {{{hash256{{8}}, accounts}}},
                            .outputs = {{value, paid}, {1, script}}};
    mine_on(parent, payer, 1);
    return script_to_address(paid, simnode::network_named("bch-regtest")).value();
  };

  INFO("added while it runs, and then paid");
  const std::string first_added = script_to_address(simnode::address_script((1ULL << 41) + 1),
                                                    simnode::network_named("bch-regtest"))
                                      .value();
  add_account(first_added);
  REQUIRE(pay_new_address(7, tip()) == first_added);
  await_balance(first_added, 7);
  await_balance(address, 101);

  INFO("paid before they are added, and added while it is stopped");
  std::vector<std::string> late;
  while (late.size() < 6) late.push_back(pay_new_address(8, tip()));
  await_balance(address, 107);
  shop->stop(SIGKILL);
  for (const std::string& each : late) add_account(each);
  shop.emplace(example);
  for (const std::string& each : late) await_balance(each, 8);

  INFO("its payment is undone by a reorganisation before it is caught up with");
  const std::string kept = pay_new_address(9, tip());
  const simnode::block_id fork = tip();
  const std::string undone = pay_new_address(5, fork);
  await_balance(address, 109);
  shop->stop(SIGKILL);
  add_account(undone);
  add_account(kept);
  mine_on(fork, paying(20, 2), 2);
  shop.emplace(example);
  await_balance(kept, 9);
  await_balance(address, 128);
  await_balance(undone, 0);
  await_balance(first_added, 7);
  CHECK(shop->running());
}

}  // namespace dovetail::test

#include <doctest/doctest.h>

#include "config/load.hpp"
#include "tests/support/scratch_directory.hpp"

namespace dovetail::config {
namespace {

using names = std::vector<std::string>;

const names one_network{"main:h:1:bch-mainnet", "spare:h:2:bch-mainnet"};
const names two_networks{"main:h:1:bch-mainnet", "spare:h:2:bch-mainnet", "lite:h:3:ltc-mainnet"};

settings servers_from(std::string_view text, sources from = {.nodes = one_network}) {
  const test::scratch_directory scratch;
  from.file = scratch.write("d.toml", text);
  return load(from);
}

std::string complaint_about(std::string_view text, const sources& from = {.nodes = two_networks}) {
  try {
    servers_from(text, from);
  } catch (const error& problem) {
    return problem.what();
  }
  return "none";
}

}  // namespace

TEST_CASE("origins, ranges of addresses and the cap on fees are read as people write them") {
  const settings loaded = servers_from(R"(
http = {nodes = ["spare"], origins = ["HTTPS://App.Example:443/", "http://[::1]:3000", "*"]}
electrum = {ws = 1, origins = "https://a.example, https://b.example:8443"}
clients = {proxies = ["172.17.0.1"], unlimited = ["10.0.0.0/8", "2001:DB8::/32"]}
broadcast = {max_fee_rate = 0.002, allow_unknown_fee = true}
)");
  CHECK(loaded.http.nodes == names{"spare"});
  CHECK(loaded.http.origins == names{"https://app.example", "http://[::1]:3000", "*"});
  CHECK(loaded.electrum.at(0).origins == names{"https://a.example", "https://b.example:8443"});
  CHECK(loaded.clients.proxies.at(0).bits == 128);
  CHECK(loaded.clients.unlimited.at(0).first[12] == 10);
  CHECK(loaded.clients.unlimited.at(0).bits == 104);
  CHECK(loaded.clients.unlimited.at(1).bits == 32);
  CHECK(loaded.broadcast.max_fee_rate == 200'000);
  CHECK(loaded.broadcast.allow_unknown_fee);

  for (const auto& [text, words] : std::vector<std::pair<std::string, std::string>>{
           {"http.origins = ['app.example']", "a scheme and a host"},
           {"http.origins = ['https://*.example']", "a scheme and a host"},
           {"http.origins = ['https://app.example/wallet']", "a scheme and a host"},
           {"http.nodes = ['spar']", "did you mean"},
           {"clients.proxies = ['nginx']", "an IP address"},
           {"clients.unlimited = ['10.0.0.0/33']", "clients.unlimited"},
           {"broadcast.max_fee_rate = 10000", "broadcast.max_fee_rate"},
           {"node = {name = 'x', address = 'h:9', network = 'bch-mainnet', rpc_only = true}",
            "it needs rpc"}}) {
    CHECK_MESSAGE(
        complaint_about(text, {.nodes = text.starts_with("node") ? names{} : two_networks})
                .find(words) != std::string::npos,
        text);
  }
}

TEST_CASE("every key of an Electrum server reaches its setting") {
  const settings loaded = servers_from(R"(
http.proxy_protocol = true
[[electrum]]
nodes = ["spare", " main "]
tcp = 1
tls = "[::]:2"
ws = ":3"
wss = "0.0.0.0:4"
certificate = "/tls/cert.pem"
key = "key.pem"
allow_partial = true
broadcast = false
proxy_protocol = true
server_name = "Fulcrum 2"
donation_address = "bitcoincash:q"
banner = """
two
lines"""
[[electrum]]
nodes = "lite"
tcp = 0
ws = 0
)",
                                       {.nodes = two_networks});
  CHECK(loaded.http.proxy_protocol);
  const electrum_settings& full = loaded.electrum.at(0);
  CHECK(full.nodes == names{"spare", "main"});
  CHECK(to_string(full.tcp.value()) == "127.0.0.1:1");
  CHECK(to_string(full.tls.value()) == "[::]:2");
  CHECK(to_string(full.ws.value()) == "127.0.0.1:3");
  CHECK(to_string(full.wss.value()) == "0.0.0.0:4");
  CHECK(full.certificate == "/tls/cert.pem");
  CHECK(full.key == loaded.database.parent_path() / "key.pem");
  CHECK((full.allow_partial && !full.broadcast && full.proxy_protocol));
  CHECK(full.server_name == "Fulcrum 2");
  CHECK(full.donation_address == "bitcoincash:q");
  CHECK(full.banner == "two\nlines");
  const electrum_settings& plain = loaded.electrum.at(1);
  CHECK(plain.nodes == names{"lite"});
  CHECK((!plain.tls && !plain.allow_partial && plain.broadcast && !plain.proxy_protocol));
}

TEST_CASE("an Electrum server has all the nodes unless it names some") {
  CHECK(servers_from("[electrum]\ntcp = 1").electrum.at(0).nodes.empty());
  CHECK(servers_from("[electrum]\ntcp = 1\nnodes = 'spare, main'").electrum.at(0).nodes ==
        names{"spare", "main"});
  CHECK(servers_from("").electrum.empty());
}

TEST_CASE("--http and --electrum beat the file, and keep the rest of it") {
  const sources flags{.nodes = one_network, .http = "8080", .electrum = "0.0.0.0:50001"};
  for (const char* file : {"", "electrum.banner = 'b'", "http.listen = 1\nelectrum.tcp = 2"}) {
    const settings loaded = servers_from(file, flags);
    CHECK(to_string(loaded.http.listen.value()) == "127.0.0.1:8080");
    REQUIRE(loaded.electrum.size() == 1);
    CHECK(to_string(loaded.electrum[0].tcp.value()) == "0.0.0.0:50001");
    CHECK(loaded.electrum[0].nodes.empty());
  }
  CHECK(servers_from("electrum.ws = 2", flags).electrum.at(0).ws.value().port == 2);
  CHECK(complaint_about("[[electrum]]\n[[electrum]]", flags).starts_with("--electrum: the file"));
  CHECK(
      complaint_about("", {.http = "localhost"}).starts_with("--http: \"localhost\" has no port"));
  CHECK(complaint_about("", {.nodes = two_networks, .electrum = "1"})
            .starts_with("--electrum: a server has one network"));
}

TEST_CASE("a command that only reads does not need the Electrum server's nodes") {
  const test::scratch_directory scratch;
  const std::string file = scratch.write("d.toml", R"(
database = "/a.db"
node = {name = "replaced", address = "h", network = "mainnet"}
electrum = {nodes = ["from-a-flag"]})");
  CHECK(load_for_reading(file, {}).database == "/a.db");
}

TEST_CASE("a mistake in an Electrum server's settings is named with its line") {
  std::string many_lines;
  while (many_lines.size() < 17'000) many_lines += "a line\n";
  const std::vector<std::pair<std::string, const char*>> mistakes{
      {"[electrum]\nnodes = ['main']", "line 1: electrum: it needs an address"},
      {"[electrum]\ntcp = 1", "\"main\" is on bch-mainnet and \"lite\" on ltc-mainnet"},
      {"[electrum]\ntcp = 1\nnodes = ['lite', 'main']", "a server has one network"},
      {"[electrum]\ntcp = 1\nnodes = ['Spare']", "\"Spare\"; did you mean \"spare\"?"},
      {"[electrum]\ntcp = 1\nnodes = ['main', 'main']", "nodes has \"main\" twice"},
      {"[electrum]\ntcp = 1\nnodes = []", "line 3: electrum.nodes: the list is empty"},
      {"[electrum]\ntcp = 1\nnodes = [['main']]", "line 3: electrum.nodes: expected"},
      {"[electrum]\ntls = 1\nkey = 'k'", "line 2: electrum.tls: it needs both certificate and key"},
      {"[electrum]\nwss = 1\ncertificate = 'c'", "line 2: electrum.wss: it needs both"},
      {"[electrum]\ntcp = 'tcp://h:1'", "line 2: electrum.tcp: \"tcp://h:1\" is not an address"},
      {"[electrum]\nssl = 1", "did you mean \"tls\"?"},
      {"[electrum]\ncert = 'c'", "did you mean \"certificate\"?"},
      {"[electrum]\ntcp = 1\nws = '127.0.0.1:1'", "127.0.0.1:1, and so has electrum.tcp"},
      {"http.listen = 'H:1'\n[electrum]\ntcp = 'h:1'", "and so has http.listen"},
      {"[[electrum]]\ntcp = 1\nnodes = 'main'\n[[electrum]]\ntcp = 1\nnodes = 'lite'",
       "line 4: electrum: tcp has the address"},
      {"[[electrum]]\ntcp = 1\nnodes = 'main'\n[[electrum]]\ntcp = 2\nnodes = 'spare'",
       "line 4: electrum: bch-mainnet already has a server"},
      {"electrum.server_name = \"a\\nb\"", "expected one line"},
      {"electrum.banner = '''" + many_lines + "'''", "over 16000 bytes"}};
  for (const auto& [text, expected] : mistakes) {
    CHECK(doctest::String{complaint_about(text).c_str()} == doctest::Contains(expected));
  }
}

TEST_CASE("PostgreSQL is named as libpq takes it") {
  CHECK_FALSE(servers_from("").postgres);
  for (const std::string url :
       {"postgresql://dovetail@db1,db2/chain?target_session_attrs=read-write", "postgresql://",
        "postgres://u:p%40?:#@[::1]:5432/d", "postgresql:///d?host=/run/postgresql&user=a@b",
        "host=/tmp dbname = chain password='p@/ q'"}) {
    const auto feed = servers_from("postgres.url = \"" + url + "\"").postgres.value();
    CHECK(feed.url == url);
    CHECK(feed.schema == "public");
  }
  CHECK(servers_from("[postgres]\nurl = 'dbname=d'\nschema = 'My Chain'").postgres->schema ==
        "My Chain");
}

TEST_CASE("a mistake in PostgreSQL's settings is named without the password") {
  const std::vector<std::pair<std::string, const char*>> mistakes{
      {"[postgres]", "the key url is missing"},
      {"postgres.url = ''", "expected postgresql://"},
      {"postgres.url = 'u:hunter2@h/d'", "expected postgresql://"},
      {"postgres.url = 'jdbc:postgresql://h/d?password=hunter2'", "expected postgresql://"},
      {"postgres.url = 'postgresql://u:a@hunter2@h/d'", "write @ as %40"},
      {"postgres.url = 'postgresql://u:hunter2/a@h/d?sslmode=require'", "write @ as %40"},
      {"postgres.url = 'postgresql://u:hunter2/a?b@h/d'", "write @ as %40"},
      {"postgres.url = ['postgresql://u:hunter2@h']", "expected one text"},
      {"postgres = 'postgresql://u:hunter2@h'", "expected a table"},
      {"[postgres]\nurl = postgresql://u:hunter2@h", "The line is not shown"},
      {"[postgres]\nurl = 'postgresql://u:hunter2\n@h'", "The line is not shown"},
      {"[postgres]\nurl = 'dbname=d'\npassword = 'hunter2'", "postgres.password: unknown key"},
      {"[postgres]\nurl = 'dbname=d'\nschema = 'postgres://u:hunter2@h'", "expected a name"},
      {"[postgres]\nurl = 'dbname=d'\nschema = 'pg_x'", "line 3: postgres.schema"},
      {"database = 'postgres://u:hunter2@h/d'", "goes in url under [postgres]"}};
  for (const auto& [text, expected] : mistakes) {
    const std::string complaint = complaint_about(text);
    CHECK(doctest::String{complaint.c_str()} == doctest::Contains(expected));
    CHECK(complaint.find("hunter2") == std::string::npos);
  }
  CHECK(
      complaint_about("", {.database = "postgres://u:hunter2@h"}).starts_with("--db: this names"));
}

TEST_CASE("a webhook is read without opening its files, and shows only its server") {
  const auto hooks = servers_from(
                         "[[webhook]]\nname = 'shop'\nurl = 'HTTPS://u:hunter2@h:8443/paid?t=1'\n"
                         "secret_file = 's'\nwallet = 'w'\nfrom = 9\ngap = 20\nspends = true")
                         .webhooks;
  REQUIRE(hooks.size() == 1);
  CHECK(hooks[0].server == "https://h:8443");
  CHECK(hooks[0].wallet_file.is_absolute());
  CHECK(hooks[0].from == 9);
  CHECK(hooks[0].gap == 20);
  CHECK((hooks[0].spends && !hooks[0].tips && hooks[0].confirmations == 0));
}

TEST_CASE("a mistake in a webhook's settings is named without its secrets") {
  const std::string start = "[[webhook]]\nname = 'a'\n";
  const std::string with_url = start + "url = 'http://h'\nsecret_file = 's'\n";
  const std::string whole = with_url + "addresses = 'f'\nfrom = 0\n";
  const std::vector<std::pair<std::string, const char*>> mistakes{
      {start + "url = 'u:hunter2@h/paid'", "expected https://"},
      {start + "url = 'ftp://u:hunter2@h/paid'", "expected https://"},
      {start + "url = 'https://u:1/hunter2@h/paid'", "as %2F"},
      {start + "url = 'https://u:hunter2@h'", "the key secret_file is missing"},
      {start + "secret = whsec_hunter2", "The line is not shown"},
      {with_url + "wallet = wpkh(hunter2)", "The line is not shown"},
      {with_url + "wallet = '''hunter2\nhunter2'''", "the name of a file"},
      {with_url + "from = 0", "nothing to watch"},
      {with_url + "wallet = 'w'", "the key from is missing"},
      {whole + "gap = 5", "need a wallet"},
      {whole + whole, "another webhook has this name"}};
  for (const auto& [text, expected] : mistakes) {
    const std::string complaint = complaint_about(text);
    CHECK(doctest::String{complaint.c_str()} == doctest::Contains(expected));
    CHECK(complaint.find("hunter2") == std::string::npos);
  }
}

}  // namespace dovetail::config

#include "messages/chain/address_list.hpp"

#include "tests/wallet/published_keys.hpp"

namespace dovetail::test {
namespace {

TEST_SUITE_BEGIN("address lists");

const std::string listed_first = "bc1qcr8te4kr609gcawutmrza0j4xv80jy8z306fyu";
const std::string listed_second = "3PUNyaW7M55oKWJ3kDukwk9bsKvryra15j";

/// Each address after its line, or the refusal. In both texts, @ and ^ stand for two addresses.
std::string list_read_from(const std::string& file, std::size_t most = 10) {
  using wallet::replacing;
  std::string found;
  try {
    for (const listed_address& each : read_address_list(
             replacing(replacing(file, "@", listed_first), "^", listed_second), most)) {
      found += fmt::format("{}{}:{}", found.empty() ? "" : " ", each.line, each.text);
    }
  } catch (const address_error& problem) {
    return problem.what();
  }
  return replacing(replacing(found, listed_first, "@"), listed_second, "^");
}

TEST_CASE("a list is read as people export it") {
  for (const auto& [file, expected] : std::map<std::string, std::string>{
           {"", ""},
           {"address\n", ""},
           {"@\n^", "1:@ 2:^"},
           {"\xef\xbb\xbf@\r\n\r\n^\r", "1:@ 3:^"},
           {"\xc2\xa0@\xe2\x80\x8b\n^\xa0\n", "1:@ 2:^"},
           {"@,\n\"^\",\n", "1:@ 2:^"},
           {"Address\n@\n^\n", "2:@ 3:^"},
           {"Wallet\n'@'\n=\"^\"\n", "2:@ 3:^"},
           {"order,address,note\n1,@,\"a, \"\"b\"\"\nc\"\n2,,none\n3,^,5\" disk\n", "2:@ 5:^"},
           {"sep=;\nsum;Adresse\n12,50;@\n1,00;^\n", "3:@ 4:^"},
           {"1001\t@\n1002\t^\n", "1:@ 2:^"},
           {"Orders of March\n\norder,address\n#1001,@\n#1002,^\n", "4:@ 5:^"},
           {"bitcoin:@?amount=1&label=a\nBITCOIN://^\n", "1:@ 2:^"},
           {"bitcoincash:qpm2qsznhks23z7629mms6s4cwef74vcwvy22gdx6a?amount=1",
            "1:bitcoincash:qpm2qsznhks23z7629mms6s4cwef74vcwvy22gdx6a"},
           {"txid,address\n" + x_key + ",@\n", "2:@"}}) {
    CAPTURE(file);
    CHECK(list_read_from(file) == expected);
  }
}

TEST_CASE("# begins a comment only where there is no header with several columns") {
  CHECK(list_read_from("# ours, \"all\n@ # Alice, Bob\n#^\n# old, ^\n") == "2:@");
  CHECK(list_read_from("#customers, March\n@ # Alice\n") == "2:@");
  CHECK(list_read_from("address\n@ # Alice\n#^\n") == "2:@");
  CHECK(list_read_from("order,address\n#1001,@\n#1002,^\n") == "2:@ 3:^");
  CHECK(list_read_from("#;address\n#1001;@\n") == "2:@");
  CHECK(list_read_from("# exported\nOrder #,address\n#1001,@\n") == "3:@");
  CHECK(list_read_from("1000,@\n#1001,^\n")
            .starts_with("line 2 of the address file has an address after #"));
  CHECK(list_read_from("#1001,@\n").find("add a header row") != std::string::npos);
}

TEST_CASE("no address is lost in silence") {
  CHECK(list_read_from("paid to,n,refund\n@,1,\n,2,^\n") ==
        "columns 1 (\"paid to\") and 3 (\"refund\") of the address file both hold addresses: keep "
        "one of them");
  CHECK(list_read_from("@,^").starts_with("columns 1 and 2 "));
  CHECK(list_read_from("note,address\n\"open,@\n\"x\",^\n")
            .starts_with("line 2 of the address file has a quote"));
  // What is mistyped is passed on, for the reader of addresses to name.
  CHECK(list_read_from("3PUNyaW7M55\n@\n") == "1:3PUNyaW7M55 2:@");
  CHECK(list_read_from("n,address\n1,oops\n2,@\n") == "2:oops 3:@");
  CHECK(list_read_from("n,address\n1,oops\n") == "2:oops");
  CHECK(list_read_from("@ ^\n") == "1:@ ^");
  CHECK(list_read_from("@\n^\n", 1) == "an address file has at most 1 addresses");
}

TEST_SUITE_END();

}  // namespace
}  // namespace dovetail::test

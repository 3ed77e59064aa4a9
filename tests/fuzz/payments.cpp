#include "messages/chain/text.hpp"
#include "storage/core/checksum.hpp"
#include "storage/payments/request.hpp"
#include "storage/read/reader/records.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace dovetail::fuzz {
namespace {

template <class Parse>
void refuses_printably(const Parse& parse) {
  try {
    parse();
  } catch (const query::bad_question& problem) {
    require(printable(problem.what()) == problem.what());
  }
}

}  // namespace

void test_input(byte_view input) {
  const std::string_view text = as_text(input);
  refuses_printably([&] { payments::cursor::parse(text); });
  refuses_printably([&] {
    // Mutation rarely hits a right checksum, so the input is also given one.
    bytes sealed = to_bytes(input);
    storage::seal(sealed, 0);
    const auto read = payments::cursor::parse(to_hex(sealed));
    require(payments::cursor::parse(read.text()) == read);
  });
  refuses_printably([&] {
    const payments::request asked = payments::parse_body(text);
    require((!asked.watched.empty() || asked.wallet) &&
            asked.from.has_value() != asked.after.has_value());
  });
}

}  // namespace dovetail::fuzz

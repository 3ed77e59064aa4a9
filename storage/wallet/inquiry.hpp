#pragma once

#include "storage/answers/answers.hpp"
#include "storage/wallet/activity.hpp"
#include "storage/wallet/question.hpp"

namespace dovetail::wallet {

/// Rule M5. A payment in a missing block would hide those beyond it too, so no total can be given.
class incomplete_view : public std::runtime_error {
public:
  incomplete_view(const std::string& text, bool is_passing)
      : std::runtime_error{text}, is_passing_{is_passing} {}
  /// Only the newest blocks are missing, and they are expected at any moment.
  bool is_passing() const { return is_passing_; }

private:
  bool is_passing_;
};

struct inquiry_terms {
  bool allow_partial = false;
  std::size_t outputs_max = 5'000'000;
  /// The nodes that answer for their networks when a question names none.
  std::vector<std::string> chosen_nodes;
  /// Is called every few milliseconds with about the memory in use, and may throw to end the read.
  std::function<void(std::size_t bytes)> check;
};

/// One question about a wallet. Each answer comes from one snapshot. A read that is ended may be
/// tried again on any reader, and then derives no key twice.
///
/// It throws `wallet_error`, `incomplete_view`, `query::bad_question` and `query::not_found`.
class inquiry {
public:
  explicit inquiry(question asked) : asked_{std::move(asked)} {}

  /// The JSON of docs/reference/wallets.md. It uses the context's `networks` and `take_list`.
  query::json answer(query::reader& source, const query::context& lists,
                     const inquiry_terms& terms);
  /// Gives the statement as lines of CSV: a header, and then each transaction, oldest first.
  void statement(query::reader& source, std::span<const network> known, const inquiry_terms& terms,
                 const std::function<void(std::string_view)>& take_line);

  std::int64_t keys_derived() const { return scripts_ ? scripts_->keys_derived() : 0; }

private:
  class reading;

  /// Reads the wallet, unless an earlier try has. It needs a snapshot.
  void prepare(query::reader& source, std::span<const network> known);

  question asked_;
  network net_;
  std::optional<window> scripts_;
  search_progress progress_;
};

}  // namespace dovetail::wallet

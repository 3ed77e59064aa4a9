#include "tools/simnode/economy.hpp"

#include "messages/chain/script.hpp"

namespace dovetail::simnode {
namespace {

struct weighted_count {
  std::size_t count;
  std::uint64_t per_thousand;
};
constexpr std::array<weighted_count, 6> input_counts{
    {{1, 650}, {2, 190}, {3, 80}, {5, 50}, {12, 24}, {32, 6}}};
constexpr std::array<weighted_count, 6> output_counts{
    {{1, 190}, {2, 700}, {3, 60}, {6, 30}, {12, 14}, {36, 6}}};

constexpr std::int64_t block_reward = 5'000'000'000;
constexpr std::int64_t token_output_value = 1000;
constexpr std::size_t recent_coins = 10'000;
constexpr std::size_t signature_bytes = 72;
constexpr std::size_t public_key_bytes = 33;

std::size_t draw(random_source& random, std::span<const weighted_count> table) {
  auto roll = random.below(1000);
  for (const auto& row : table) {
    if (roll < row.per_thousand) return row.count;
    roll -= row.per_thousand;
  }
  return table.back().count;
}

bytes noise(random_source& random, std::size_t size) {
  bytes data(size);
  random.fill(data);
  return data;
}

/// As long as P2PKH and as varied, but it only drops the hash, the key and the signature.
bytes unguarded_script(std::uint64_t number) {
  constexpr std::array<std::uint8_t, 4> drop_three_and_succeed{0x6d, 0x75, 0x61, 0x51};
  const bytes guarded = address_script(number);
  bytes script;
  byte_writer{script}.raw(byte_view{guarded}.subspan(2, 21)).raw(drop_three_and_succeed);
  return script;
}

/// Holds the head of the long authchain, and nothing else.
const bytes& identity_script() {
  static const bytes script = address_script(economy::reused_addresses);
  return script;
}

}  // namespace

std::vector<raw_transaction> economy::next_block(block_height height, fill amount) {
  std::vector<coin> reward;
  std::vector<raw_transaction> block;
  block.push_back(
      finish(make_coinbase(height, random_.next(), {{block_reward, recipient()}}), reward));
  // The first block has nothing else to spend.
  if (coins_.empty()) coins_.swap(reward);

  auto size = std::ssize(block.front().raw) + std::int64_t{block_header_bytes};
  while (std::ssize(block) <= amount.transactions || size < amount.bytes) {
    block.push_back(next_transaction(block.size() == 1));
    size += std::ssize(block.back().raw);
  }
  if (!features_.valid_unsigned) coins_.insert(coins_.end(), reward.begin(), reward.end());
  if (features_.ctor) {
    std::sort(block.begin() + 1, block.end(), [](const auto& left, const auto& right) {
      return std::lexicographical_compare(left.txid.data.rbegin(), left.txid.data.rend(),
                                          right.txid.data.rbegin(), right.txid.data.rend());
    });
  }
  return block;
}

std::vector<raw_transaction> economy::loose_payments(int count) {
  // A short chain's few coins have to last for later calls.
  constexpr std::size_t coins_to_spare = 64;
  std::vector<coin> unconfirmed;
  std::vector<raw_transaction> payments;
  for (int made = 0; made < count; ++made) {
    const bool plenty = coins_.size() > coins_to_spare;
    const bool confirmed = unconfirmed.empty() || (plenty && random_.percent(70));
    if (confirmed && coins_.empty()) throw std::logic_error{"the branch has no coin left to spend"};
    const auto first = take(confirmed ? coins_ : unconfirmed);
    const auto draft = payment(first, confirmed && plenty ? coins_ : unconfirmed);
    for (const auto& input : draft.inputs) promised_.insert(input.previous);
    payments.push_back(finish(draft, unconfirmed));
  }
  return payments;
}

void economy::rebuild(std::span<const byte_view> blocks) {
  coins_.clear();
  token_coins_.clear();
  authhead_.reset();
  categories_.clear();

  auto spent = promised_;
  std::unordered_set<hash256> seen_categories;
  transaction_view mined;
  for (const auto raw : blocks) {
    for (block_view view{raw}; view.next(mined);) {
      for (const auto& input : mined.inputs()) spent.insert(input.previous);
      note_categories(mined, seen_categories);
    }
  }
  for (const auto raw : blocks) {
    for (block_view view{raw}; view.next(mined);) {
      outpoint point{mined.txid(), 0};
      for (const auto& output : mined.outputs()) {
        // Inserting also keeps a repeated txid from yielding its coins twice.
        if (spent.insert(point).second) keep({point, output.value}, output.script, coins_);
        ++point.index;
      }
    }
  }
}

void economy::note_categories(const transaction_view& mined, std::unordered_set<hash256>& seen) {
  for (const auto& output : mined.outputs()) {
    const auto token = split_token(output.script).token;
    if (!token) continue;
    if (seen.insert(token->category).second) categories_.push_back(token->category);
    if (std::ranges::equal(mined.outputs().front().script, identity_script())) {
      std::iter_swap(categories_.begin(), std::ranges::find(categories_, token->category));
    }
  }
}

economy::coin economy::take(std::vector<coin>& pool) {
  const auto reach = random_.percent(70) ? std::min(pool.size(), recent_coins) : pool.size();
  std::swap(pool[pool.size() - 1 - random_.below(reach)], pool.back());
  const auto taken = pool.back();
  pool.pop_back();
  return taken;
}

bytes economy::recipient() {
  // A bound that is a random power of two makes each address about as likely as 1 / its rank.
  const auto number =
      random_.percent(30) ? random_.below(reused_addresses >> random_.below(17)) : random_.next();
  if (features_.valid_unsigned) return unguarded_script(number);
  if (features_.p2sh32 && random_.percent(5)) return p2sh32_address_script(number);
  if (features_.witnesses && random_.percent(30)) return witness_address_script(number);
  return address_script(number);
}

/// `signer` is that of the transaction's previous input, or 0. Real wallets often spend several
/// coins of one address together.
bytes economy::signature_and_key(std::uint64_t& signer) {
  constexpr std::size_t number_bytes = 32;
  if (signer == 0 || !random_.percent(45)) signer = random_.next();
  // DER puts a zero before a number whose top bit is set.
  const std::uint8_t padding = random_.percent(50) ? 1 : 0;
  bytes signature;
  byte_writer der{signature};
  der.u8(0x30).u8(4 + 2 * number_bytes + padding);
  der.u8(2).u8(number_bytes + padding).raw(bytes(padding)).raw(noise(random_, number_bytes));
  der.u8(2).u8(number_bytes).raw(noise(random_, number_bytes)).u8(1);
  random_source of_signer{signer};
  bytes key = noise(of_signer, public_key_bytes);
  key[0] = 2 + key[0] % 2;
  bytes script;
  append_push(script, signature);
  append_push(script, key);
  return script;
}

transaction economy::spend(std::span<const coin> sources, std::int64_t& value_left) {
  const bool witness = features_.witnesses && random_.percent(50);
  transaction draft;
  draft.inputs.reserve(sources.size());
  value_left = 0;
  std::uint64_t signer = 0;
  for (const auto& source : sources) {
    auto& input = draft.inputs.emplace_back();
    input.previous = source.point;
    value_left += source.value;
    if (witness) {
      input.witness = {noise(random_, signature_bytes), noise(random_, public_key_bytes)};
      continue;
    }
    if (features_.real_repeats) {
      input.unlocking_bytecode = signature_and_key(signer);
      continue;
    }
    input.unlocking_bytecode = noise(random_, 1 + signature_bytes + 1 + public_key_bytes);
    input.unlocking_bytecode[0] = signature_bytes;
    input.unlocking_bytecode[1 + signature_bytes] = public_key_bytes;
  }
  value_left -= std::min(value_left / 1000, 200 + static_cast<std::int64_t>(random_.below(2000)));
  return draft;
}

raw_transaction economy::finish(const transaction& draft, std::vector<coin>& pool) {
  raw_transaction made = draft;
  outpoint point{made.txid, 0};
  for (const auto& output : draft.outputs) {
    keep({point, output.value}, output.script, pool);
    ++point.index;
  }
  return made;
}

void economy::keep(const coin& output, byte_view script, std::vector<coin>& pool) {
  if (!script.empty() && script.front() == op_return) return;
  if (split_token(script).token) {
    token_coins_.push_back({output, to_bytes(script)});
  } else if (features_.tokens && std::ranges::equal(script, identity_script())) {
    authhead_ = output;
  } else {
    pool.push_back(output);
  }
}

raw_transaction economy::next_transaction(bool first_in_block) {
  if (authhead_ && first_in_block) return finish(authchain_link(), coins_);
  const auto first = take(coins_);
  if (features_.tokens) {
    if (first.point.index == 0 && (!authhead_ || random_.percent(2))) {
      return finish(token_genesis(first), coins_);
    }
    if (!token_coins_.empty() && random_.percent(15)) return finish(token_transfer(first), coins_);
  }
  return finish(payment(first, coins_), coins_);
}

transaction economy::payment(const coin& first, std::vector<coin>& pool) {
  std::vector<coin> sources{first};
  const auto inputs = draw(random_, input_counts);
  while (sources.size() < inputs && !pool.empty()) sources.push_back(take(pool));

  std::int64_t value_left = 0;
  auto draft = spend(sources, value_left);
  for (auto outputs = draw(random_, output_counts); outputs > 1; --outputs) {
    // Between half and one and a half times an even share, which keeps dust rare.
    const auto share = static_cast<std::uint64_t>(value_left) / outputs;
    const auto value = static_cast<std::int64_t>(share / 2 + random_.below(share + 1));
    draft.outputs.push_back({value, recipient()});
    value_left -= value;
  }
  draft.outputs.push_back({value_left, recipient()});
  if (features_.op_return && random_.percent(5)) {
    const bytes memo_post{0x6d, 0x02};
    draft.outputs.push_back({0, op_return_script({memo_post, noise(random_, 20)})});
  }
  return draft;
}

void economy::pay_token(transaction& draft, const token_view& token, std::int64_t& value_left) {
  const auto value = std::min(token_output_value, value_left / 4);
  draft.outputs.push_back({value, encode_token_output(token, recipient())});
  value_left -= value;
}

transaction economy::token_genesis(const coin& source) {
  const auto& category = source.point.hash;
  std::int64_t value_left = 0;
  auto draft = spend({&source, 1}, value_left);
  draft.outputs.push_back({value_left / 2, authhead_ ? recipient() : identity_script()});
  value_left -= draft.outputs.back().value;
  const auto supply = static_cast<std::int64_t>(1 + random_.below(1000)) * 1'000'000;
  pay_token(draft, {.category = category, .amount = supply}, value_left);
  pay_token(draft, {.category = category, .capability = nft_capability::minting}, value_left);
  draft.outputs.push_back({value_left, recipient()});
  categories_.push_back(category);
  return draft;
}

transaction economy::token_transfer(const coin& fee_source) {
  std::swap(token_coins_[random_.below(token_coins_.size())], token_coins_.back());
  const auto source = std::move(token_coins_.back());
  token_coins_.pop_back();

  std::int64_t value_left = 0;
  auto draft = spend(std::array{source.money, fee_source}, value_left);
  auto token = split_token(source.script).token.value();
  const auto sent = token.amount / static_cast<std::int64_t>(2 + random_.below(8));
  token.amount -= sent;
  pay_token(draft, token, value_left);
  if (sent > 0) pay_token(draft, {.category = token.category, .amount = sent}, value_left);
  if (token.capability == nft_capability::minting) {
    const auto commitment = noise(random_, 1 + random_.below(8));
    const auto kind = random_.percent(25) ? nft_capability::mutable_ : nft_capability::none;
    pay_token(draft, {token.category, 0, kind, commitment}, value_left);
  }
  draft.outputs.push_back({value_left, recipient()});
  return draft;
}

transaction economy::authchain_link() {
  std::int64_t value_left = 0;
  auto draft = spend({&*authhead_, 1}, value_left);
  draft.outputs.push_back({value_left, identity_script()});
  const auto registry_hash = noise(random_, 32);
  draft.outputs.push_back({0, op_return_script({to_bytes(as_byte_view("BCMR")), registry_hash})});
  return draft;
}

}  // namespace dovetail::simnode

#include "storage/write/body_recovery.hpp"

#include <algorithm>

#include "messages/chain/codec.hpp"
#include "storage/core/compressed_piece.hpp"
#include "storage/write/block_audit.hpp"

namespace dovetail::storage {
namespace {

/// As much of a body as its pieces give without a gap.
struct joined_body {
  bytes data;
  /// Every piece passed its checksum.
  bool is_checked = false;
  /// No piece is too long to be of format 1.
  bool may_be_unsealed = false;
  /// The last piece was not full, so none is missing.
  bool has_ended = false;
};

/// Returns false unless it is the next piece.
bool append_compressed(bytes& body, byte_view data) {
  const auto piece = compressed_piece::parse(data);
  if (!piece || piece->start() != body.size()) return false;
  const auto stretch = piece->expand();
  if (stretch) byte_writer{body}.raw(*stretch);
  return stretch.has_value();
}

/// With a count of transactions, only pieces that pass their checksums are taken.
joined_body join_pieces(transaction_number first, std::span<const loose_piece> rows, body_form form,
                        std::optional<std::int64_t> count) {
  const bool is_plain = form == body_form::plain;
  joined_body body{.is_checked = count.has_value(), .may_be_unsealed = is_plain && !count};
  for (const loose_piece& row : rows) {
    if (is_plain && row.id != piece_id(first, body.data.size() / piece_bytes)) continue;
    byte_view data = row.data;
    if (count) {
      const block_place place{.first_transaction = first, .transaction_count = *count};
      data = unseal(data, piece_place(place, row.id, form)).value_or(byte_view{});
    } else if (is_plain) {
      // A checksum that is left on the last piece lies beyond the block.
      if (data.size() > piece_bytes) body.may_be_unsealed = false;
      data = data.first(std::min(data.size(), piece_bytes));
    } else {
      data = data.first(data.size() - std::min(data.size(), checksum_bytes));
    }
    if (data.empty() || (!is_plain && !append_compressed(body.data, data))) continue;
    if (is_plain) byte_writer{body.data}.raw(data);
    body.has_ended = data.size() < piece_bytes;
    if (body.has_ended) break;
  }
  return body;
}

/// Whether a block of `count` transactions follows a table of that many.
bool has_count(byte_view body, std::int64_t count) {
  if (count < 1 || std::cmp_greater(count, body.size())) return false;
  bytes expected;
  byte_writer{expected}.compact_size(count);
  const std::size_t at = offset_table_bytes(count) + block_header_bytes;
  return at < body.size() && as_text(body.subspan(at)).starts_with(as_text(expected));
}

/// The counts that the table of offsets allows. They rise for as long as it lasts.
std::vector<std::int64_t> possible_counts(byte_view body) {
  std::vector<std::int64_t> counts;
  byte_reader table{body};
  for (std::int64_t count = 0, last = 0; table.remaining() >= sizeof(std::uint32_t); ++count) {
    const std::int64_t offset = table.u32();
    if (offset <= std::exchange(last, offset)) break;
    if (has_count(body, count)) counts.push_back(count);
  }
  return counts;
}

shared_bytes shared_copy(byte_view data) { return std::make_shared<const bytes>(to_bytes(data)); }

/// MWEB's extension is not parsed, so where it ends must follow from what comes after it. `rest` is
/// the body from the block on. Returns 0 if nothing tells.
std::size_t size_with_extension(const joined_body& body, byte_view rest, const body_hints& hints) {
  const bool is_whole = body.has_ended || std::ranges::count(hints.sizes, std::ssize(rest)) > 0;
  if (!body.is_checked) return is_whole ? rest.size() : 0;
  if (hints.sizes.size() == 2 && hints.sizes[0] == hints.sizes[1]) {
    return static_cast<std::size_t>(hints.sizes[0]);
  }
  const auto longest = prepare_block_as(body_form::plain, shared_copy(rest), 0);
  const byte_view tree = longest->merkle_tree;
  if (tree.empty() ? !is_whole : !as_text(rest).ends_with(as_text(tree))) return 0;
  return rest.size() - tree.size();
}

/// Throws `decode_error`.
recovered_block parse_body(const joined_body& body, std::int64_t count, const body_hints& hints) {
  const byte_view rest = byte_view{body.data}.subspan(offset_table_bytes(count));
  byte_reader reader{rest};
  reader.take(block_header_bytes + compact_size_bytes(count));
  transaction_view tx;
  bool has_witness = false;
  for (std::int64_t index = 0; index < count; ++index) {
    tx.read(reader);
    has_witness = has_witness || tx.has_witness();
  }
  // Format 1 never had checksums, so its blocks are taken as far as hashes can check them.
  const bool is_unsealed =
      body.may_be_unsealed && (hints.is_unsealed || reader.empty() ||
                               std::ranges::count(hints.sizes, std::ssize(rest)) > 0);
  const bool needs_hashes = !body.is_checked && !is_unsealed;
  if (needs_hashes && tx.is_hogex()) throw decode_error{"nothing vouches for its extension"};
  const std::size_t size =
      tx.is_hogex() ? size_with_extension(body, rest, hints) : rest.size() - reader.remaining();
  const auto block = prepare_block(shared_copy(byte_reader{rest}.take(size)), 0);
  if (!body.is_checked && !check_witnesses(*block) && has_witness && needs_hashes) {
    throw decode_error{"nothing vouches for its witnesses"};
  }
  return {*block, body.is_checked};
}

std::optional<recovered_block> block_in(const joined_body& body, std::int64_t count,
                                        const body_hints& hints) {
  if (!has_count(body.data, count)) return std::nullopt;
  try {
    return parse_body(body, count, hints);
  } catch (const decode_error&) {
    return std::nullopt;
  }
}

}  // namespace

std::optional<recovered_block> recover_block(transaction_number first,
                                             std::span<const loose_piece> rows,
                                             const body_hints& hints) {
  constexpr std::array forms{body_form::compressed, body_form::plain};
  const auto checked = [&](body_form form, std::int64_t count) {
    return block_in(join_pieces(first, rows, form, count), count, hints);
  };
  for (const body_form form : forms) {
    if (hints.transaction_counts.empty()) break;
    if (auto found = checked(form, hints.transaction_counts.front())) return found;
  }
  for (const body_form form : forms) {
    const joined_body unchecked = join_pieces(first, rows, form, std::nullopt);
    std::vector<std::int64_t> counts = possible_counts(unchecked.data);
    counts.insert(counts.end(), hints.transaction_counts.begin(), hints.transaction_counts.end());
    for (const std::int64_t count : counts) {
      if (auto found = checked(form, count)) return found;
      if (auto found = block_in(unchecked, count, hints)) return found;
    }
  }
  return std::nullopt;
}

}  // namespace dovetail::storage

#include "storage/ledger/directory.hpp"

#include "storage/core/checksum.hpp"
#include "storage/ledger/packing.hpp"

namespace dovetail::ledger {
namespace {

/// A look-up decodes half a page on average.
constexpr std::size_t directory_page_bytes = 2000;

// A page's id has room for 32 bits of its last key, so pages end where those bits change.
constexpr int bits_left_out = key_bits - 32;
constexpr key keys_per_id = key{1} << bits_left_out;
constexpr key last_key = (key{1} << key_bits) - 1;

/// A listing's second number is its payload's size times this, plus its count of outputs.
constexpr std::uint64_t output_counts = 16;
static_assert(busy_outputs < output_counts);

/// A page starts with its first key's 32 bits, and the chunks used up to its end.
constexpr std::size_t directory_header_bytes = 8;

std::uint32_t number_of(key covered) {
  return static_cast<std::uint32_t>(covered >> bits_left_out);
}
key first_key_of(std::uint32_t number) { return key{number} << bits_left_out; }

byte_view sound_page(storage::database& connection, const segment& of,
                     const storage::statement& row) {
  const auto page = storage::unseal(row.blob(1), of.seal_of(row.integer(0)));
  if (!page) connection.damaged("a page of the ledger fails its checksum");
  return *page;
}

}  // namespace

void directory_reader::load(key covered) {
  auto row = connection_->query("SELECT * FROM ledger_directory WHERE id BETWEEN ? AND ?",
                                segment_.row_id(number_of(covered)), segment_.row_id(UINT32_MAX));
  current_.reset();
  page_last_ = 0;
  page_first_ = 1;
  if (row.step()) {
    const byte_view page = sound_page(*connection_, segment_, row);
    page_.assign(page.begin(), page.end());
    page_first_ = first_key_of(byte_reader{page}.u32());
    page_last_ = first_key_of(static_cast<std::uint32_t>(row.integer(0))) + keys_per_id - 1;
  }
  if (covered < page_first_ || covered > page_last_)
    connection_->damaged("a page of the ledger is missing");
}

const listing* directory_reader::seek_in_page(key from) {
  const bool is_covered = page_first_ <= from && from <= page_last_;
  if (!is_covered) load(from);
  if (!is_covered || from < sought_) {
    rest_ = byte_reader{byte_view{page_}.subspan(directory_header_bytes)};
    current_.reset();
  }
  sought_ = from;
  while (!current_ || current_->listed < from) {
    if (rest_.empty()) return nullptr;
    const key listed = (current_ ? current_->listed : page_first_) + unpack_number(rest_);
    const std::uint64_t tag = unpack_number(rest_);
    current_ = {listed, static_cast<int>(tag % output_counts), rest_.take(tag / output_counts)};
  }
  return &*current_;
}

const listing* directory_reader::seek(key from) {
  if (current_ && sought_ <= from && from <= current_->listed) return &*current_;
  for (key start = from; start <= last_key; start = page_last_ + 1) {
    const listing* found = seek_in_page(start);
    if (found == nullptr) continue;
    sought_ = from;
    return found;
  }
  return nullptr;
}

const listing* directory_reader::find(key wanted) {
  const listing* found = seek_in_page(wanted);
  return found != nullptr && found->listed == wanted ? found : nullptr;
}

directory_writer::directory_writer(storage::database& connection, const segment& of)
    : segment_{of} {
  auto row =
      connection.query("SELECT * FROM ledger_directory WHERE id BETWEEN ? AND ? ORDER BY id DESC",
                       of.row_id(0), of.row_id(UINT32_MAX));
  if (!row.step()) return;
  chunks_used_ = byte_reader{sound_page(connection, of, row).subspan(4)}.u32();
  resumes_at_ = first_key_of(static_cast<std::uint32_t>(row.integer(0))) + keys_per_id;
  previous_ = page_first_ = resumes_at_;
}

void directory_writer::add(const listing& next, std::uint32_t chunks_used, change& out) {
  if (!listings_.empty() && listings_.size() + next.payload.size() > directory_page_bytes &&
      number_of(next.listed) != number_of(previous_)) {
    end_page(first_key_of(number_of(next.listed)) - 1, out);
  }
  pack_number(listings_, next.listed - std::exchange(previous_, next.listed));
  pack_number(listings_,
              next.payload.size() * output_counts + std::min(next.outputs, busy_outputs));
  byte_writer{listings_}.raw(next.payload);
  chunks_used_ = chunks_used;
}

void directory_writer::end_page(key last_covered, change& out) {
  row& page = out.directory.emplace_back(row{segment_.row_id(number_of(last_covered))});
  page.data.reserve(directory_header_bytes + listings_.size() + storage::checksum_bytes);
  byte_writer{page.data}.u32(number_of(page_first_)).u32(chunks_used_).raw(listings_);
  storage::seal(page.data, segment_.seal_of(page.id));
  out.written = segment_;
  listings_.clear();
  previous_ = page_first_ = last_covered + 1;
}

void directory_writer::end_page_below(key next, change& out) {
  if (page_first_ < next) end_page(next - 1, out);
}

void directory_writer::finish(change& out) {
  segment_.state = segment_state::complete;
  end_page(last_key, out);
}

}  // namespace dovetail::ledger

#include "storage/index/page.hpp"

#include <bit>
#include <boost/endian/conversion.hpp>

#include "storage/core/database.hpp"

namespace dovetail::storage {
namespace {

static_assert(std::endian::native == std::endian::little, "pages are read with plain loads");

// The header: key width, key shift, number width, lowest number, lowest key.
template <class Key>
constexpr std::size_t page_header_bytes = 3 + sizeof(std::uint64_t) + sizeof(Key);
/// Fields are moved as whole words, which reach past the last one.
constexpr std::size_t page_slack_bytes = 2 * sizeof(wide_key);

template <class Word>
Word load_word(const std::uint8_t* at) {
  Word word;
  std::memcpy(&word, at, sizeof word);
  return word;
}

template <class Word>
void store_word(std::uint8_t* at, Word word) {
  std::memcpy(at, &word, sizeof word);
}

template <class Word>
std::uint8_t bytes_needed(Word value) {
  std::uint8_t count = 0;
  for (; value != 0; value >>= 8) ++count;
  return count;
}

template <class Word>
std::uint8_t trailing_zero_bytes(Word value) {
  std::uint8_t count = 0;
  for (; value != 0 && (value & 0xff) == 0; value >>= 8) ++count;
  return count;
}

template <class Word>
Word low_bytes_mask(std::size_t count) {
  return count == sizeof(Word) ? ~Word{0} : (Word{1} << 8 * count) - 1;
}

}  // namespace

template <class Entry>
std::array<std::uint8_t, sizeof(Entry)> sortable_bytes(const Entry& entry) {
  auto words = std::bit_cast<std::array<std::uint64_t, sizeof(Entry) / 8>>(entry);
  for (std::uint64_t& word : words) boost::endian::native_to_big_inplace(word);
  return std::bit_cast<std::array<std::uint8_t, sizeof(Entry)>>(words);
}

template <class Entry>
byte_view encode_page(std::span<const Entry> entries, bytes& buffer) {
  using key_type = typename Entry::key_type;
  const key_type key_base = entries.front().whole_key();
  key_type varying = 0;
  transaction_number lowest = entries.front().number;
  transaction_number highest = lowest;
  for (const Entry& entry : entries) {
    varying |= entry.whole_key() ^ key_base;
    lowest = std::min(lowest, entry.number);
    highest = std::max(highest, entry.number);
  }
  const int shift = 8 * trailing_zero_bytes(varying);
  const std::uint8_t key_bytes = bytes_needed((entries.back().whole_key() - key_base) >> shift);
  const std::uint8_t number_bytes = bytes_needed((highest - lowest) | 1);
  const std::size_t size =
      page_header_bytes<key_type> + entries.size() * (key_bytes + number_bytes);
  if (buffer.size() < size + page_slack_bytes) buffer.resize(size + page_slack_bytes);

  std::uint8_t* at = buffer.data();
  at[0] = key_bytes;
  at[1] = shift;
  at[2] = number_bytes;
  store_word(at + 3, lowest);
  store_word(at + 11, key_base);
  at += page_header_bytes<key_type>;
  for (const Entry& entry : entries) {
    store_word<key_type>(at, (entry.whole_key() - key_base) >> shift);
    store_word(at + key_bytes, entry.number - lowest);
    at += key_bytes + number_bytes;
  }
  return {buffer.data(), size};
}

template <class Entry>
void index_page<Entry>::load(byte_view encoded, const database& connection) {
  constexpr std::size_t header = page_header_bytes<key_type>;
  size_ = 0;
  if (encoded.size() <= header || encoded[0] > sizeof(key_type) ||
      encoded[1] >= 8 * sizeof(key_type) || encoded[2] == 0 || encoded[2] > 8 ||
      (encoded.size() - header) % (encoded[0] + encoded[2]) != 0) {
    connection.damaged("an index page is malformed");
  }
  key_bytes_ = encoded[0];
  key_shift_ = encoded[1];
  stride_ = key_bytes_ + encoded[2];
  key_mask_ = low_bytes_mask<key_type>(key_bytes_);
  number_mask_ = low_bytes_mask<std::uint64_t>(encoded[2]);
  number_base_ = load_word<std::uint64_t>(&encoded[3]);
  key_base_ = load_word<key_type>(&encoded[11]);
  const byte_view records = encoded.subspan(header);
  if (records_.size() < records.size() + page_slack_bytes) {
    records_.resize(records.size() + page_slack_bytes);
  }
  // GCC 12 compiles std::ranges::copy from constant bytes into a loop over single bytes.
  std::memcpy(records_.data(), records.data(), records.size());
  size_ = records.size() / stride_;
}

template <class Entry>
Entry index_page<Entry>::operator[](std::size_t position) const {
  const std::uint8_t* at = records_.data() + position * stride_;
  return Entry::of(key_base_ + ((load_word<key_type>(at) & key_mask_) << key_shift_),
                   number_base_ + (load_word<std::uint64_t>(at + key_bytes_) & number_mask_));
}

template <class Entry>
std::size_t index_page<Entry>::lower_bound(key_type key) const {
  std::size_t first = 0;
  for (std::size_t count = size_; count > 0;) {
    const std::size_t half = count / 2;
    if ((*this)[first + half].whole_key() < key) first += count - half;
    count = half;
  }
  return first;
}

template <class Entry>
void index_page<Entry>::append_to(std::vector<Entry>& entries) const {
  const std::size_t start = entries.size();
  entries.resize(start + size_);
  Entry* to = entries.data() + start;
  for (std::size_t position = 0; position < size_; ++position) to[position] = (*this)[position];
}

template class index_page<index_entry>;
template class index_page<prefix_entry>;
template byte_view encode_page(std::span<const index_entry>, bytes&);
template byte_view encode_page(std::span<const prefix_entry>, bytes&);
template std::array<std::uint8_t, sizeof(index_entry)> sortable_bytes(const index_entry&);
template std::array<std::uint8_t, sizeof(prefix_entry)> sortable_bytes(const prefix_entry&);

}  // namespace dovetail::storage

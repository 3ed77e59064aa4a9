#pragma once

#include <cstdlib>

#include "messages/chain/codec.hpp"

namespace dovetail::fuzz {

/// A broken property stops the fuzzer as a crash would, and it keeps the input.
inline void require(bool holds) {
  if (!holds) std::abort();
}

/// Runs `parse`, which may refuse its input with `Refusal` and in no other way.
template <class Refusal = decode_error, class Parse>
void attempt(const Parse& parse) {
  try {
    parse();
  } catch (const Refusal&) {
    return;
  }
}

/// Each fuzz program defines this.
void test_input(byte_view input);

}  // namespace dovetail::fuzz

// Each program includes this header once.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  dovetail::fuzz::test_input({data, size});
  return 0;
}

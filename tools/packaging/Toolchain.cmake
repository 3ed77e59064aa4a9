# Compiler settings shared by every target.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_FLAGS_DEBUG "-g1")

# The SQLite extension links the same libraries, and one precompiled header serves every target
# only if their flags agree, so executables are compiled as position-independent code too.
add_compile_options(-fPIC -fvisibility=hidden -Wall -Wextra -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC 12 reports these inside std::string, std::vector and std::variant when it optimises.
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized -Wno-stringop-overflow
                      -Wno-stringop-overread -Wno-array-bounds)
endif()
if(DOVETAIL_WERROR)
  add_compile_options(-Werror)
endif()
option(DOVETAIL_FUZZ "Build the libFuzzer targets, which need Clang" OFF)
if(DOVETAIL_FUZZ)
  set(DOVETAIL_SANITIZE ON)
  add_compile_options(-g1 -fsanitize=fuzzer-no-link)
endif()
if(DOVETAIL_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()
if(DOVETAIL_SANITIZE AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  # Unoptimised code makes many tiny calls into libraries. It cannot afford to give each a frame on
  # the heap, nor UBSan's checks of each `this` there. ASan still checks every access that they make.
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/unchecked.txt CONTENT
       "[null|alignment|pointer-overflow]\nsrc:/usr/include/*\nsrc:*/include/c[+][+]/*\n")
  add_compile_options(-fsanitize-address-use-after-return=never
                      -fsanitize-ignorelist=${PROJECT_BINARY_DIR}/unchecked.txt)
endif()

if(DOVETAIL_SANITIZE_THREADS)
  # GCC warns of the fences in Asio, which ThreadSanitizer passes over.
  add_compile_options(-fsanitize=thread $<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)
  add_link_options(-fsanitize=thread)
endif()

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER
      env CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
      CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 ${CCACHE})
endif()
find_program(MOLD mold)
if(MOLD)
  add_link_options(-fuse-ld=mold)
endif()

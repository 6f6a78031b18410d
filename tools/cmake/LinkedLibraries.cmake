# Finds the C libraries. Sets ELFCHECK_SHARED_LIBRARIES, ISAL_LIBRARY and ISAL_STATIC_LIBRARY if there are such, and
# ELFCHECK_STATIC_LIBRARIES if the other libraries can be linked into a program.
include(CheckSourceCompiles)

find_package(LibArchive 3.4 REQUIRED)
find_package(ZLIB REQUIRED)
find_package(LibLZMA REQUIRED)
find_package(BZip2 REQUIRED)
find_path(NETTLE_INCLUDE_DIR nettle/sha2.h REQUIRED)
find_library(NETTLE_LIBRARY nettle REQUIRED)
find_path(ZSTD_INCLUDE_DIR zstd.h REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)
find_path(PCRE2_INCLUDE_DIR pcre2.h REQUIRED)
find_library(PCRE2_LIBRARY pcre2-8 REQUIRED)
find_path(CAPSTONE_INCLUDE_DIR capstone/capstone.h REQUIRED)
find_library(CAPSTONE_LIBRARY capstone REQUIRED)
find_library(SQUASHFS_LIBRARY squashfs REQUIRED)
find_library(SQLITE_LIBRARY sqlite3 REQUIRED)
set(ELFCHECK_ARCHIVE_LIBRARIES ${LibArchive_LIBRARIES} ${NETTLE_LIBRARY} ${ZSTD_LIBRARY} ${ZLIB_LIBRARIES}
  ${LIBLZMA_LIBRARIES} ${BZIP2_LIBRARIES} ${SQUASHFS_LIBRARY})
set(ELFCHECK_SHARED_LIBRARIES ${ELFCHECK_ARCHIVE_LIBRARIES} ${PCRE2_LIBRARY} ${CAPSTONE_LIBRARY} ${SQLITE_LIBRARY})
set(ELFCHECK_ARCHIVE_INCLUDES ${LibArchive_INCLUDE_DIRS} ${NETTLE_INCLUDE_DIR} ${ZSTD_INCLUDE_DIR} ${ZLIB_INCLUDE_DIRS})

find_path(ISAL_INCLUDE_DIR isa-l/igzip_lib.h)
if(ISAL_INCLUDE_DIR)
  find_library(ISAL_LIBRARY isal)
  # tools/build-static builds it in the user's cache.
  find_library(ISAL_STATIC_LIBRARY libisal.a
    HINTS "$ENV{ELFCHECK_CACHE}/isal" "$ENV{XDG_CACHE_HOME}/elfcheck/isal" "$ENV{HOME}/.cache/elfcheck/isal")
  list(APPEND ELFCHECK_ARCHIVE_INCLUDES ${ISAL_INCLUDE_DIR})
endif()

block(PROPAGATE ELFCHECK_STATIC_LIBRARIES)
  set(CMAKE_REQUIRED_LIBRARIES "")
  foreach(name archive squashfs nettle lzma zstd lz4 bz2 z pcre2-8 capstone sqlite3)
    find_library(ELFCHECK_STATIC_${name} lib${name}.a)
    mark_as_advanced(ELFCHECK_STATIC_${name})
    list(APPEND CMAKE_REQUIRED_LIBRARIES ${ELFCHECK_STATIC_${name}})
  endforeach()
  # What libarchive needs depends on how it was built, so the link is tried.
  if(NOT CMAKE_REQUIRED_LIBRARIES MATCHES NOTFOUND)
    set(CMAKE_REQUIRED_INCLUDES ${LibArchive_INCLUDE_DIRS})
    check_source_compiles(C "#include <archive.h>
      int main(void) { return archive_read_support_format_zip_seekable(0) + archive_read_support_format_tar(0); }"
      ELFCHECK_STATIC_LIBRARIES_LINK)
    if(ELFCHECK_STATIC_LIBRARIES_LINK)
      set(ELFCHECK_STATIC_LIBRARIES ${CMAKE_REQUIRED_LIBRARIES})
    endif()
  endif()
endblock()

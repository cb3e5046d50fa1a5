trawl_layer(trawl_core
  USES m unistring
  PACKAGES jansson libidn2 libpsl libxxhash libpcre2-8 libcrypto libxml-2.0 uchardet
           zlib libdeflate libbrotlidec libzstd)

# Some builds of libxxhash have a second set of functions, which choose vector instructions at run
# time and give the same digests faster.
include(CheckLibraryExists)
check_library_exists(xxhash XXH3_64bits_dispatch "${libxxhash_LIBDIR}" XXHASH_CAN_CHOOSE)
if(XXHASH_CAN_CHOOSE)
  target_compile_definitions(trawl_core PUBLIC
    XXH3_64bits=XXH3_64bits_dispatch XXH3_64bits_withSeed=XXH3_64bits_withSeed_dispatch)
endif()

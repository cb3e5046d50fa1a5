trawl_layer(trawl_core
  USES m unistring
  PACKAGES jansson libidn2 libpsl libxxhash libpcre2-8 libcrypto libxml-2.0 uchardet
           zlib libdeflate libbrotlidec libzstd)

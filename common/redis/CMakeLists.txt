trawl_layer(trawl_redis USES trawl_io PACKAGES hiredis libssl)

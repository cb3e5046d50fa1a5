trawl_layer(trawl_export USES trawl_store trawl_io PACKAGES xlsxwriter)

trawl_layer(trawl_parser USES trawl_queue PACKAGES icu-i18n icu-uc)
trawl_program(trawl-parser trawl_parser)

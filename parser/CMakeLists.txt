trawl_layer(trawl_parser USES trawl_queue PACKAGES icu-i18n icu-uc libseccomp)
trawl_program(trawl-parser trawl_parser)

/* Lets calls.h read calls.def once more, with other meanings for its words. */
#undef ARGS
#undef STEP
#undef REPLY
#undef TEXT
#undef OPTIONAL
#undef ID
#undef OPTIONAL_ID
#undef NUMBER
#undef FLAG
#undef LIST

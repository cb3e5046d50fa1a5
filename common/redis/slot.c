#include "common/redis/slot.h"

/* The CRC-16 of XMODEM. */
static unsigned checksum(struct str bytes)
{
    unsigned sum = 0;
    for (size_t i = 0; i < bytes.len; i++) {
        sum ^= (unsigned)(unsigned char)bytes.ptr[i] << 8;
        for (int bit = 0; bit < 8; bit++) {
            sum = (sum << 1 ^ (sum & 0x8000 ? 0x1021 : 0)) & 0xffff;
        }
    }
    return sum;
}

struct str slot_hashed_part(struct str key)
{
    struct str rest = key;
    str_cut(&rest, '{');
    struct str tag = rest.ptr ? str_cut(&rest, '}') : STR_NONE;
    return rest.ptr && tag.len ? tag : key;
}

unsigned slot_of_key(struct str key)
{
    return checksum(slot_hashed_part(key)) % SLOT_COUNT;
}

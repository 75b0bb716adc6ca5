#include "chaos.h"

#include <stdint.h>

enum {
    LAST_NAMED_ERROR = 30
};

static uint64_t draws; /* guarded by the scene's lock */
static _Thread_local uint64_t spoiled_outputs;

static uint64_t draw(const json_t *chaos)
{
    uint64_t bits =
        (++draws + ((uint64_t)scene_number_or(chaos, "seed", 0) << 32)) * 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return bits ^ bits >> 31;
}

static bool happens(const json_t *chaos, const char *key)
{
    return (double)(draw(chaos) >> 11) < scene_number_or(chaos, key, 0) * 0x1p53;
}

Fate chaos_decide(const json_t *chaos)
{
    Fate fate = {NVML_SUCCESS, false};
    spoiled_outputs = chaos && happens(chaos, "junk") ? draw(chaos) : 0;
    if (chaos && happens(chaos, "error")) {
        uint64_t code = draw(chaos) % (LAST_NAMED_ERROR + 4); /* some that no header has yet */
        fate.error = code ? (nvmlReturn_t)code : NVML_ERROR_UNKNOWN;
    }
    fate.hangs = chaos && happens(chaos, "hang");
    return fate;
}

bool chaos_spoils_output(void)
{
    bool spoils = spoiled_outputs & 1;
    spoiled_outputs >>= 1;
    return spoils;
}

/* Compiling a loop for any CPU and again for wider vectors, and choosing at run time. */
#ifndef IG_BASE_VECTOR_H
#define IG_BASE_VECTOR_H

#include "base/inline.h"

#include <stddef.h>
#include <stdint.h>

#ifdef __x86_64__
#include <immintrin.h>

#define IG_AVX2_FEATURES "avx2,bmi,bmi2,lzcnt,popcnt,pclmul"
#define IG_AVX2 __attribute__((target(IG_AVX2_FEATURES)))
/* That of Ice Lake and Zen 4. Earlier CPUs slow their clocks for it. */
#define IG_AVX512                          \
    __attribute__((target(IG_AVX2_FEATURES \
                          ",avx512f,avx512cd,avx512bw,avx512dq,avx512vl,avx512vbmi,avx512vbmi2")))

static inline bool ig_has_avx2(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") &&
           __builtin_cpu_supports("pclmul");
}

static inline bool ig_has_avx512(void)
{
    return __builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("avx512vbmi") &&
           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
           __builtin_cpu_supports("avx512cd") && ig_has_avx2();
}

/* The place of each set bit, a byte for each, and after them anything. */
IG_AVX512 IG_INLINE __m512i ig_places_of(uint64_t bits)
{
    const __m512i ramp = _mm512_setr_epi64(
        0x0706050403020100, 0x0F0E0D0C0B0A0908, 0x1716151413121110, 0x1F1E1D1C1B1A1918,
        0x2726252423222120, 0x2F2E2D2C2B2A2928, 0x3736353433323130, 0x3F3E3D3C3B3A3938);
    return _mm512_mask_compress_epi8(ramp, bits, ramp);
}

/* Which of 64 bytes are from `least` to `most`, the lowest bit for the first. */
IG_AVX2 static inline uint64_t ig_within_avx2(const char *chunk, char least, char most)
{
    uint64_t bits = 0;
    for (int i = 0; i < 64; i += 32) {
        __m256i bytes =
            _mm256_sub_epi8(_mm256_loadu_si256((const void *)(chunk + i)), _mm256_set1_epi8(least));
        __m256i capped = _mm256_min_epu8(bytes, _mm256_set1_epi8((char)(most - least)));
        bits |= (uint64_t)(uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(capped, bytes)) << i;
    }
    return bits;
}

IG_AVX512 static inline uint64_t ig_within_avx512(const char *chunk, char least, char most)
{
    return _mm512_cmple_epu8_mask(
        _mm512_sub_epi8(_mm512_loadu_si512(chunk), _mm512_set1_epi8(least)),
        _mm512_set1_epi8((char)(most - least)));
}

extern const uint64_t ig_bit_places[256];

/* The same for eight bits. */
IG_INLINE __m128i ig_places_in_byte(unsigned bits)
{
    return _mm_cvtsi64_si128((int64_t)ig_bit_places[bits]);
}
#else
#define IG_AVX2
#define IG_AVX512

static inline bool ig_has_avx2(void)
{
    return false;
}

static inline bool ig_has_avx512(void)
{
    return false;
}
#endif

IG_INLINE uint64_t ig_first_bits(size_t count)
{
    return count < 64 ? ((uint64_t)1 << count) - 1 : UINT64_MAX;
}

#endif

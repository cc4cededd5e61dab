#include "schema/bulk.h"

ig_bulk_reader ig_bulk_reader_for([[maybe_unused]] ingest_type type)
{
#ifdef __x86_64__
    if (type != INGEST_DECIMAL && ig_has_avx2())
        return ig_has_avx512() ? ig_bulk_read_avx512 : ig_bulk_read_avx2;
#endif
    return nullptr;
}

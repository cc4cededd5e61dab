#include "format/signature.h"

#include "base/error.h"
#include "base/text.h"

#include <string.h>

#define MAGIC(bytes) bytes, sizeof(bytes) - 1

static const char export_again[] = "export the data as CSV or JSON";
static const char download_again[] = "the download or export probably failed, so fetch it again";

static const ig_signature binaries[] = {
    {MAGIC("PK\3\4"), "a zip archive or an Excel workbook (xlsx)",
     "save a workbook as CSV, or end an archive's name with .zip"},
    {MAGIC("\xD0\xCF\x11\xE0"), "an Excel (xls) or other Office file", export_again},
    {MAGIC("%PDF-"), "a PDF document", export_again},
    {MAGIC("{\\rtf"), "an RTF document", export_again},
    {MAGIC("\x89PNG"), "a PNG image", export_again},
    {MAGIC("\xFF\xD8\xFF"), "a JPEG image", export_again},
    {MAGIC("PAR1\x15"), "a Parquet file", export_again},
    {MAGIC("SQLite format 3\0"), "an SQLite database", export_again},
    {MAGIC("7z\xBC\xAF"), "a 7z archive", "pack it as zip or tar"},
    {MAGIC("Rar!\x1A"), "a RAR archive", "pack it as zip or tar"},
    {MAGIC("\x1F\x8B"), "gzip data", "end its name with .gz"},
    {MAGIC("\x28\xB5\x2F\xFD"), "zstd data", "end its name with .zst"},
    {MAGIC("BZh91AY&SY"), "bzip2 data", "end its name with .bz2"},
    {MAGIC("\xFD\x37zXZ"), "xz data", "end its name with .xz"},
};

/* These may follow white space, and have any case. */
static const ig_signature markup[] = {
    {MAGIC("<!doctype"), "a web page (HTML)", download_again},
    {MAGIC("<html"), "a web page (HTML)", download_again},
    {MAGIC("<head"), "a web page (HTML)", download_again},
    {MAGIC("<body"), "a web page (HTML)", download_again},
    {MAGIC("<meta"), "a web page (HTML)", download_again},
    {MAGIC("<script"), "a web page (HTML)", download_again},
    {MAGIC("<style"), "a web page (HTML)", download_again},
    {MAGIC("<div"), "a web page (HTML)", download_again},
    {MAGIC("<h1"), "a web page (HTML)", download_again},
    {MAGIC("<!--"), "a web page (HTML)", download_again},
    {MAGIC("<table"), "a web page (HTML)", export_again},
    {MAGIC("<?xml"), "an XML document", export_again},
};

const ig_signature *ig_signature_of(const char *data, size_t size)
{
    for (size_t i = 0; i < IG_COUNT(binaries); i++)
        if (size >= binaries[i].size && data[0] == binaries[i].magic[0] &&
            memcmp(data, binaries[i].magic, binaries[i].size) == 0)
            return &binaries[i];
    for (; size && (unsigned char)*data <= ' '; size--)
        data++;
    if (!size || *data != '<')
        return nullptr;
    for (size_t i = 0; i < IG_COUNT(markup); i++)
        if (size >= markup[i].size && ig_equal_fold(data, markup[i].magic, markup[i].size))
            return &markup[i];
    return nullptr;
}

ingest_status ig_fail_misnamed(const char *promised, const char *data, size_t size,
                               ingest_error *err)
{
    if (!size)
        return ig_fail_at(err, 0, "the file is empty; send it again with its content");
    const ig_signature *found = ig_signature_of(data, size);
    if (found)
        return ig_fail_at(err, 0, "the name says %s, but this is %s; %s", promised, found->what,
                          found->fix);
    return ig_fail_at(err, 0,
                      "the name says %s, but the content is not; if it is already unpacked, take "
                      "the suffix off its name",
                      promised);
}

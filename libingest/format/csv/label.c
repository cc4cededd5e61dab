#include "format/csv/label.h"

#include "base/text.h"

static const char *const subtotals[] = {"subtotal",      "sub-total",  "sub total",
                                        "zwischensumme", "sous-total", nullptr};

static bool is_letter(char c)
{
    return (ig_lower(c) >= 'a' && ig_lower(c) <= 'z') || (unsigned char)c >= 0x80;
}

/* The size of the whole word or phrase from `words` that `value` starts with, or 0. */
static size_t opening_word(ig_value value, const char *const *words)
{
    for (; value.size && *words; words++) {
        if (ig_lower(*value.text) != **words)
            continue;
        size_t size = strlen(*words);
        if (size <= value.size && ig_equal_fold(value.text, *words, size) &&
            (size == value.size || !is_letter(value.text[size]) || !is_letter((*words)[size - 1])))
            return size;
    }
    return 0;
}

static bool has_letters(ig_value value, size_t from)
{
    while (from < value.size && !is_letter(value.text[from]))
        from++;
    return from < value.size;
}

ig_label ig_label_of(ig_value value)
{
    static const char *const totals[] = {
        "total",  "totals", "grand total", "grand totals",   "sum",       "overall",
        "summe",  "gesamt", "gesamtsumme", "gesamtergebnis", "insgesamt", "totale",
        "totaal", "totalt", "totaux",      "somme",          "suma",      "summa",
        "razem",  "Итого",  "合计",        "合計",           nullptr};
    static const char *const notes[] = {
        "# ",           "* ",        "** ",       "*** ",       "-- ",
        "--- ",         "©",         "copyright", "source:",    "sources:",
        "note:",        "notes:",    "end",       "eof",        "trailer",
        "page 1",       "generated", "exported",  "printed on", "report generated",
        "confidential", nullptr};
    static const char *const counts[] = {"row", "rows", "record", "records", nullptr};
    size_t size = opening_word(value, totals);
    size = size ? size : opening_word(value, subtotals);
    if (size)
        return has_letters(value, size) ? IG_LABEL_TOTAL_LIKE : IG_LABEL_TOTAL;
    if (ig_ends_with_fold(value.text, value.size, " total"))
        return IG_LABEL_TOTAL_LIKE;
    while (size < value.size && !is_letter(value.text[size]))
        size++;
    bool counted = opening_word((ig_value){value.text + size, value.size - size}, counts);
    return counted || opening_word(value, notes) ? IG_LABEL_NOTE : IG_LABEL_NONE;
}

bool ig_label_ends_group(ig_value label, ig_value group)
{
    if (opening_word(label, subtotals))
        return true;
    if (!group.size || group.size >= label.size || ig_label_of(group) != IG_LABEL_NONE)
        return false;
    size_t rest = label.size - group.size;
    return (label.text[group.size] == ' ' && ig_equal_fold(label.text, group.text, group.size)) ||
           (label.text[rest - 1] == ' ' &&
            ig_equal_fold(label.text + rest, group.text, group.size));
}

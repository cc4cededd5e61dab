/* Reading a number's spelling: signs, groups of thousands, decimal marks and exponents. */
#include "schema/numeral.h"

#include "base/text.h"
#include "schema/digits.h"

#include <utf8proc.h>

enum { LONGEST_NUMERAL = 1100 }; /* the largest double, written out in full, fits */

typedef struct spelling {
    ig_numeral value;
    const char *at, *end;
    int kept, zeros; /* digits in `value`, and zeros that wait for a digit after them */
    int whole_digits, fraction_digits, first_group, groups;
    char separator; /* ',', '.', ' ', or '\'' for those that only ever group digits */
    bool leads_with_zero, lakh, has_exponent;
} spelling;

static bool take(spelling *s, const char *text)
{
    size_t size = strlen(text);
    if ((size_t)(s->end - s->at) < size || memcmp(s->at, text, size) != 0)
        return false;
    s->at += size;
    return true;
}

static int take_digits(spelling *s)
{
    const char *start = s->at;
    for (; s->at < s->end && ig_is_digit(*s->at); s->at++) {
        if (*s->at == '0' || s->kept + s->zeros >= IG_MAX_PRECISION) {
            s->zeros += s->kept > 0;
            s->value.cut |= *s->at != '0';
            continue;
        }
        for (; s->zeros; s->zeros--, s->kept++)
            s->value.digits *= 10;
        s->value.digits = s->value.digits * 10 + (unsigned)(*s->at - '0');
        s->kept++;
    }
    return (int)(s->at - start);
}

static char take_separator(spelling *s, char point)
{
    if (s->at == s->end || *s->at == point)
        return 0;
    if (*s->at == ',' || *s->at == '.' || *s->at == ' ' || *s->at == '\'')
        return *s->at++;
    return take(s, "\u00a0") || take(s, "\u202f") || take(s, "\u2009") || take(s, "\u2019") ? '\''
                                                                                            : 0;
}

static bool take_whole_part(spelling *s, char point)
{
    s->leads_with_zero = s->at < s->end && *s->at == '0';
    int group = s->whole_digits = s->first_group = take_digits(s);
    for (char separator; (separator = take_separator(s, point)); s->groups++) {
        if (s->groups && separator != s->separator)
            return false;
        s->separator = separator;
        group = take_digits(s);
        bool pair = group == 2 && separator == ',' && s->first_group < 3; /* 12,34,567 */
        if (group != 3 && !pair)
            return false;
        s->lakh |= pair;
        s->whole_digits += group;
    }
    return !s->groups ||
           (group == 3 && s->first_group >= 1 && s->first_group <= 3 && !s->leads_with_zero);
}

static bool take_exponent(spelling *s, bool has_point)
{
    if (s->at == s->end || ig_lower(*s->at) != 'e')
        return true;
    s->at++;
    bool negative = take(s, "-");
    bool has_sign = negative || take(s, "+");
    const char *start = s->at;
    int exponent = 0;
    for (; s->at < s->end && ig_is_digit(*s->at); s->at++)
        exponent = exponent < 100000 ? exponent * 10 + (*s->at - '0') : exponent;
    s->value.exponent += negative ? -exponent : exponent;
    s->has_exponent = true;
    /* Programs write 1e5 and 1.5E3; 12E45 and 1E05 are how codes look. */
    if (!has_point && !has_sign && start < s->end)
        s->value.code_like |= s->whole_digits > 1 || s->leads_with_zero || *start == '0';
    return s->at > start && !s->groups;
}

/* Read the text on the assumption that `point` is its decimal mark. */
static bool scan(const char *text, size_t size, char point, spelling *s)
{
    *s = (spelling){.at = text, .end = text + size};
    s->value.negative = take(s, "-") || take(s, "\u2212");
    s->value.code_like = !s->value.negative && take(s, "+");
    if (!take_whole_part(s, point))
        return false;
    bool has_point = s->at < s->end && *s->at == point;
    if (has_point) {
        s->at++;
        s->fraction_digits = take_digits(s);
    }
    s->value.exponent = s->zeros - s->fraction_digits;
    if (s->whole_digits + s->fraction_digits == 0 || !take_exponent(s, has_point))
        return false;
    s->value.whole = !has_point && !s->has_exponent;
    s->value.code_like |= (s->leads_with_zero && s->whole_digits > 1) ||
                          (has_point && !s->fraction_digits) || (point == ',' && !s->whole_digits);
    return s->at == s->end;
}

/* 1.234 or 1,234: the mark might as well separate thousands. */
static bool in_doubt(const spelling *s)
{
    return s->fraction_digits == 3 && !s->groups && !s->has_exponent && !s->leads_with_zero &&
           s->whole_digits >= 1 && s->whole_digits <= 3;
}

/* Phone numbers, addresses and lists of pairs are grouped as whole numbers are. */
static ig_evidence marks_of_grouped_integer(const spelling *s)
{
    if (s->separator == ',')
        return s->lakh ? IG_SAW_CODE : IG_SAW_POINT;
    if (s->separator == '\'')
        return 0;
    return s->whole_digits >= 9 ? IG_SAW_CODE : IG_SAW_NEEDS_MARK;
}

static ig_evidence marks_of(const spelling *s, char point, char delimiter)
{
    if (s->value.whole)
        return s->groups ? marks_of_grouped_integer(s) : 0;
    if (!s->fraction_digits)
        return 0;
    if (point == '.')
        return in_doubt(s) ? IG_SAW_POINT_IN_DOUBT : IG_SAW_POINT;
    /* Only a semicolon file says why it has commas; elsewhere 1,2 may be a list. */
    return IG_SAW_COMMA | (s->groups || delimiter == ';' ? 0 : IG_SAW_NEEDS_MARK);
}

bool ig_numeral_read(const char *text, size_t size, char mark, char delimiter, ig_numeral *out)
{
    if (size > LONGEST_NUMERAL)
        return false;
    spelling first, second;
    char point = mark == ',' ? ',' : '.';
    char other = mark == ',' ? '.' : ',';
    bool reads = scan(text, size, point, &first);
    if (reads && (mark || first.separator != ',')) {
        *out = first.value;
        out->marks = mark ? 0 : marks_of(&first, point, delimiter);
    } else if (!scan(text, size, other, &second)) {
        *out = first.value;
        out->marks = reads ? marks_of(&first, point, delimiter) : 0;
        return reads;
    } else if (reads) {
        *out = delimiter == ';' ? second.value : first.value;
        out->marks = IG_SAW_COMMA_IN_DOUBT;
    } else {
        *out = second.value;
        out->marks = mark ? IG_SAW_NEEDS_MARK : marks_of(&second, other, delimiter);
    }
    return true;
}

static bool is_dressing(const char *text, const char *end)
{
    utf8proc_int32_t point;
    for (utf8proc_ssize_t size; text < end; text += size) {
        size = utf8proc_iterate((const utf8proc_uint8_t *)text, end - text, &point);
        if (size <= 0 ||
            (!strchr("%()- ", *text) && utf8proc_category(point) != UTF8PROC_CATEGORY_SC))
            return false;
    }
    return true;
}

bool ig_numeral_is_dressed(const char *text)
{
    const char *start = text + strcspn(text, "0123456789"), *end = text + strlen(text);
    const char *stop = end;
    while (stop > start && !ig_is_digit(stop[-1]))
        stop--;
    ig_numeral numeral;
    bool dressed = stop < end || start > text + (*text == '-');
    return dressed && is_dressing(text, start) && is_dressing(stop, end) &&
           ig_numeral_read(start, (size_t)(stop - start), 0, ',', &numeral);
}

bool ig_numeral_is_foreign(const char *text)
{
    bool foreign = false;
    utf8proc_int32_t point;
    for (utf8proc_ssize_t size; *text; text += size) {
        size = utf8proc_iterate((const utf8proc_uint8_t *)text, -1, &point);
        utf8proc_category_t kind = size > 0 ? utf8proc_category(point) : UTF8PROC_CATEGORY_CN;
        if (kind != UTF8PROC_CATEGORY_ND && kind != UTF8PROC_CATEGORY_PO &&
            kind != UTF8PROC_CATEGORY_PD)
            return false;
        foreign |= kind == UTF8PROC_CATEGORY_ND && size > 1;
    }
    return foreign;
}

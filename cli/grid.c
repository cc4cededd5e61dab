#include "grid.h"

#include <stdlib.h>
#include <string.h>

enum { GAP = 2 };

typedef struct cell {
    char *text;
    size_t width;
    bool to_the_right;
} cell;

void grid_add(grid *into, const char *text, size_t size, size_t most, bool to_the_right)
{
    cell added = {.text = printable(text, size, most), .to_the_right = to_the_right};
    added.width = text_width(added.text);
    if (ingest_buffer_append(&into->cells, &added, sizeof added) != INGEST_OK)
        need(nullptr);
    into->count++;
}

void grid_text(grid *into, const char *text)
{
    grid_add(into, text, strlen(text), SIZE_MAX, false);
}

void grid_number(grid *into, int64_t count)
{
    phrase shown = number(count);
    grid_add(into, shown.text, strlen(shown.text), SIZE_MAX, true);
}

void grid_headings(grid *into, const char *headings)
{
    for (const char *at = headings; *at; at += strspn(at, " ")) {
        bool to_the_right = *at == '>';
        at += to_the_right;
        size_t size = strcspn(at, " ");
        grid_add(into, at, size, SIZE_MAX, to_the_right);
        at += size;
    }
}

void grid_end_heading(grid *into)
{
    into->columns = into->count;
}

static void print_row(const cell *row, const size_t *widths, size_t count)
{
    size_t owed = 0; /* spaces, held back so that no line ends with them */
    for (size_t i = 0; i < count; i++) {
        size_t padding = widths[i] - row[i].width;
        owed += row[i].to_the_right ? padding : 0;
        if (*row[i].text) {
            printf("%*s%s", (int)owed, "", row[i].text);
            owed = 0;
        }
        owed += GAP + (row[i].to_the_right ? 0 : padding);
    }
    putchar('\n');
}

size_t grid_print(grid *table, size_t width)
{
    cell *cells = (void *)table->cells.data;
    size_t columns = table->columns;
    if (!columns)
        return 0;
    size_t *widths = need(calloc(columns, sizeof *widths));
    for (size_t i = 0; i < table->count; i++)
        if (cells[i].width > widths[i % columns])
            widths[i % columns] = cells[i].width;
    size_t shown = 1;
    for (size_t used = widths[0]; shown < columns; shown++) {
        used += GAP + widths[shown];
        if (width && used > width)
            break;
    }
    for (size_t i = 0; i < table->count; i += columns)
        print_row(cells + i, widths, shown);
    for (size_t i = 0; i < table->count; i++)
        free(cells[i].text);
    free(widths);
    ingest_buffer_free(&table->cells);
    return columns - shown;
}

#include "base/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_PAGE = 1024, LARGEST_PAGE = 256 * 1024 };

struct ig_arena_page {
    struct ig_arena_page *previous;
    size_t size;
    alignas(max_align_t) char data[];
};

static bool add_page(ig_arena *arena, size_t room)
{
    struct ig_arena_page *page = room < SIZE_MAX / 4 ? malloc(sizeof *page + room) : nullptr;
    if (!page) {
        arena->failed = true;
        return false;
    }
    page->previous = arena->page;
    page->size = room;
    arena->page = page;
    arena->used = 0;
    return true;
}

void ig_arena_expect(ig_arena *arena, size_t size)
{
    if (!arena->page)
        add_page(arena, size);
}

static char *take(ig_arena *arena, size_t size, size_t alignment)
{
    struct ig_arena_page *page = arena->page;
    size_t at = (arena->used + alignment - 1) & ~(alignment - 1);
    if (!page || at > page->size || size > page->size - at) {
        size_t room = page ? page->size * 2 : FIRST_PAGE;
        room = room > LARGEST_PAGE ? LARGEST_PAGE : room;
        if (!add_page(arena, room < size ? size : room))
            return nullptr;
        page = arena->page;
        at = 0;
    }
    arena->used = at + size;
    return page->data + at;
}

void *ig_arena_alloc(ig_arena *arena, size_t size)
{
    char *memory = take(arena, size, alignof(max_align_t));
    return memory ? memset(memory, 0, size) : nullptr;
}

char *ig_arena_copy(ig_arena *arena, const void *data, size_t size)
{
    char *copy = take(arena, size + 1, 1);
    if (!copy)
        return nullptr;
    if (size)
        memcpy(copy, data, size);
    copy[size] = '\0';
    return copy;
}

char *ig_arena_text(ig_arena *arena, const char *text)
{
    return text ? ig_arena_copy(arena, text, strlen(text)) : nullptr;
}

char *ig_arena_join(ig_arena *arena, const char *folder, const char *name)
{
    size_t name_size = strlen(name) + 1;
    char *path = take(arena, strlen(folder) + 1 + name_size, 1);
    if (!path)
        return nullptr;
    char *end = stpcpy(path, folder);
    if (*folder)
        *end++ = '/';
    memcpy(end, name, name_size);
    return path;
}

char *ig_arena_format(ig_arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(nullptr, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = take(arena, size, 1);
    if (!text)
        return nullptr;
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

size_t ig_arena_size(const ig_arena *arena)
{
    size_t size = arena->used;
    for (const struct ig_arena_page *page = arena->page; page && (page = page->previous);)
        size += page->size;
    return size;
}

void ig_arena_free(ig_arena *arena)
{
    /* The arena may live in one of its own pages. */
    struct ig_arena_page *page = arena->page;
    *arena = (ig_arena){};
    while (page) {
        struct ig_arena_page *previous = page->previous;
        free(page);
        page = previous;
    }
}

bool ig_list_add(ig_list *list, ig_arena *arena, const void *item)
{
    if (!item)
        return false;
    if (list->count == list->capacity) {
        size_t capacity = list->capacity ? list->capacity * 2 : 8;
        void **items = ig_arena_alloc(arena, capacity * sizeof *items);
        if (!items)
            return false;
        if (list->count)
            memcpy(items, list->items, list->count * sizeof *items);
        list->items = items;
        list->capacity = capacity;
    }
    list->items[list->count++] = (void *)item;
    return true;
}

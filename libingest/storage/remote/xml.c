#include "storage/remote/xml.h"

#include "base/buffer.h"

#include <expat.h>

typedef struct tree_builder {
    ig_arena *arena;
    ig_xml *open;
    ingest_buffer text;
} tree_builder;

static void start_element(void *context, const char *name, const char **attributes)
{
    tree_builder *tree = context;
    ig_xml *element = ig_arena_alloc(tree->arena, sizeof *element);
    name = ig_arena_text(tree->arena, name);
    if (tree->arena->failed)
        return;
    *element = (ig_xml){.name = name, .parent = tree->open};
    for (; *attributes; attributes += 2)
        if (strcmp(attributes[0], "Encoded") == 0)
            element->encoded = strcmp(attributes[1], "true") == 0;
    *(tree->open->last ? &tree->open->last->next : &tree->open->first) = element;
    tree->open->last = element;
    tree->open = element;
    ig_buffer_truncate(&tree->text, 0);
}

static void end_element(void *context, const char *)
{
    tree_builder *tree = context;
    if (tree->arena->failed)
        return;
    tree->open->text =
        ig_arena_text(tree->arena, tree->text.size && !tree->open->first ? tree->text.data : "");
    tree->open = tree->open->parent;
}

static void add_text(void *context, const char *text, int size)
{
    ig_buffer_add(&((tree_builder *)context)->text, text, (size_t)size);
}

ingest_status ig_xml_parse(ig_arena *arena, const ingest_buffer *text, ig_xml **root,
                           ingest_error *err)
{
    *root = nullptr;
    if (!text->size)
        return INGEST_OK;
    tree_builder tree = {.arena = arena, .open = ig_arena_alloc(arena, sizeof *tree.open)};
    XML_Parser parser = tree.open ? XML_ParserCreate(nullptr) : nullptr;
    if (!parser)
        return ig_no_memory(err);
    XML_SetUserData(parser, &tree);
    XML_SetElementHandler(parser, start_element, end_element);
    XML_SetCharacterDataHandler(parser, add_text);
    /* Servers keep a slow answer alive with spaces, which XML forbids before its declaration. */
    size_t spaces = strspn(text->data, " \r\n\t");
    bool whole = XML_Parse(parser, text->data + spaces, (int)(text->size - spaces), true);
    bool starved =
        arena->failed || tree.text.failed || XML_GetErrorCode(parser) == XML_ERROR_NO_MEMORY;
    XML_ParserFree(parser);
    ingest_buffer_free(&tree.text);
    if (starved)
        return ig_no_memory(err);
    if (whole)
        *root = tree.open->first;
    return INGEST_OK;
}

bool ig_xml_is(const ig_xml *element, const char *name)
{
    return element && strcmp(element->name, name) == 0;
}

ig_xml *ig_xml_child(const ig_xml *element, const char *name)
{
    ig_xml *child = element ? element->first : nullptr;
    while (child && !ig_xml_is(child, name))
        child = child->next;
    return child;
}

const char *ig_xml_text(const ig_xml *element, const char *child)
{
    const ig_xml *found = ig_xml_child(element, child);
    return found ? found->text : "";
}

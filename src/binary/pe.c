/* The offsets are those of Microsoft's "PE Format". */
#include "binary/pe.h"

#include "base/file.h"

enum { HEADER_OFFSET_AT = 0x3C };
enum { MACHINE_AT = 4, SECTION_COUNT_AT = 6, OPTIONAL_SIZE_AT = 20, OPTIONAL_AT = 24 };
enum { PE32 = 0x10B, PE32_DIRECTORIES_AT = 96, PE64 = 0x20B, PE64_DIRECTORIES_AT = 112 };
enum { EXPORT_DIRECTORY, IMPORT_DIRECTORY, DIRECTORY_SIZE = 8 };
enum { NAME_SIZE = 8, LOADED_SIZE_AT = 8, ADDRESS_AT = 12, STORED_SIZE_AT = 16, OFFSET_AT = 20 };
enum { SECTION_SIZE = 40, MOST_SECTIONS = 96 };
enum { LOOKUP_TABLE_AT = 0, LIBRARY_AT = 12, ADDRESS_TABLE_AT = 16, IMPORT_SIZE = 20 };
enum { FIRST_ORDINAL_AT = 16, ORDINAL_COUNT_AT = 20, NAME_COUNT_AT = 24, NAMES_AT = 32 };
enum { EXPORTS_SIZE = 40, HINT_SIZE = 2 };

#define damaged(s, what) wf_fail(s, WHEELFIT_INVALID, "truncated or corrupt PE file: %s", what)

typedef struct {
    wf_bytes file, header, directories, sections;
    size_t word; /* the size of an address: 4 or 8 */
    /* A crafted file can list one long name many times, so all copies come out of one budget. */
    size_t budget;
} image;

static wf_bytes header_of(wf_bytes file)
{
    return wf_bytes_from(file, wf_u32_at(file, HEADER_OFFSET_AT));
}

bool wf_is_pe(wf_bytes file)
{
    return wf_bytes_start_with(file, "MZ") && wf_u32_at(header_of(file), 0) == ('E' << 8 | 'P');
}

static wf_bytes sections_of(wf_bytes file)
{
    wf_bytes header = header_of(file);
    return wf_bytes_slice(header, OPTIONAL_AT + (uint64_t)wf_u16_at(header, OPTIONAL_SIZE_AT),
                          (uint64_t)wf_u16_at(header, SECTION_COUNT_AT) * SECTION_SIZE);
}

static const char *arch_of(wf_scope *s, unsigned machine)
{
    static const struct {
        unsigned machine;
        const char *name;
    } known[] = {{0x8664, "x86_64"}, {0xAA64, "arm64"}, {0x14C, "i686"}};
    for (size_t i = 0; i < WF_COUNT(known); i++)
        if (known[i].machine == machine)
            return known[i].name;
    return wf_format(s, "PE machine %#x", machine);
}

static wf_bytes stored_content(wf_bytes file, wf_bytes section)
{
    return wf_bytes_slice(file, wf_u32_at(section, OFFSET_AT), wf_u32_at(section, STORED_SIZE_AT));
}

/* Returns the file's bytes from an address to the end of its section. */
static wf_bytes at_address(const image *self, uint64_t address)
{
    for (size_t at = 0; address && at < self->sections.size; at += SECTION_SIZE) {
        wf_bytes section = wf_bytes_from(self->sections, at);
        wf_bytes content = stored_content(self->file, section);
        uint64_t into = address - wf_u32_at(section, ADDRESS_AT);
        if (into < content.size)
            return wf_bytes_from(content, into);
    }
    return (wf_bytes){"", 0};
}

static int read_headers(wf_scope *s, image *self)
{
    size_t section_count = wf_u16_at(self->header, SECTION_COUNT_AT);
    wf_bytes optional =
        wf_bytes_slice(self->header, OPTIONAL_AT, wf_u16_at(self->header, OPTIONAL_SIZE_AT));
    self->sections = sections_of(self->file);
    if (!optional.size || self->sections.size != section_count * SECTION_SIZE)
        return damaged(s, "its headers lie past its end");
    if (section_count > MOST_SECTIONS)
        return damaged(s, "it has too many sections");

    unsigned magic = wf_u16_at(optional, 0);
    if (magic != PE32 && magic != PE64)
        return damaged(s, "it is for neither 32 nor 64 bits");
    size_t start = magic == PE64 ? PE64_DIRECTORIES_AT : PE32_DIRECTORIES_AT;
    /* Their number stands just before them. */
    uint64_t size = (uint64_t)wf_u32_at(optional, start - 4) * DIRECTORY_SIZE;
    self->directories = wf_bytes_from(optional, start);
    self->directories.size = WF_MIN(self->directories.size, size);
    self->word = magic == PE64 ? 8 : 4;

    for (size_t at = 0; at < self->sections.size; at += SECTION_SIZE) {
        wf_bytes section = wf_bytes_from(self->sections, at);
        if (stored_content(self->file, section).size != wf_u32_at(section, STORED_SIZE_AT))
            return damaged(s, "a section lies past its end");
    }
    return WHEELFIT_OK;
}

static uint32_t directory_address(const image *self, size_t index)
{
    return wf_u32_at(self->directories, index * DIRECTORY_SIZE);
}

static int spend(wf_scope *s, image *self, size_t size)
{
    if (size > self->budget)
        return damaged(s, "its tables list more than the file can hold");
    self->budget -= size;
    return WHEELFIT_OK;
}

static int read_name(wf_scope *s, const char **name, image *self, uint64_t address)
{
    const char *text = wf_string_at(at_address(self, address), 0);
    if (!text)
        return damaged(s, "a name lies outside its sections");
    WF_TRY(spend(s, self, strlen(text) + 1));
    *name = wf_copy(s, text);
    return WHEELFIT_OK;
}

static int read_symbols(wf_scope *s, wf_strings *symbols, image *self, wf_bytes table)
{
    for (;; table = wf_bytes_from(table, self->word)) {
        if (table.size < self->word)
            return damaged(s, "a list of imports has no end");
        uint64_t entry = wf_number_at(table, 0, self->word);
        const char *name;
        if (!entry)
            return WHEELFIT_OK;
        WF_TRY(spend(s, self, self->word));
        if (entry >> (8 * self->word - 1))
            name = wf_format(s, "#%u", (unsigned)(entry & UINT16_MAX));
        else
            WF_TRY(read_name(s, &name, self, entry + HINT_SIZE));
        WF_PUSH(s, symbols, name);
    }
}

static int read_imports(wf_scope *s, wf_pe *pe, image *self)
{
    uint32_t address = directory_address(self, IMPORT_DIRECTORY);
    if (!address)
        return WHEELFIT_OK;
    for (wf_bytes entry = at_address(self, address);; entry = wf_bytes_from(entry, IMPORT_SIZE)) {
        if (entry.size < IMPORT_SIZE)
            return damaged(s, "its list of DLLs has no end");
        if (!wf_u32_at(entry, LIBRARY_AT))
            return WHEELFIT_OK;
        /* Some linkers write only the second table, which is the same until the file is loaded. */
        uint32_t table = wf_u32_at(entry, LOOKUP_TABLE_AT);
        if (!table)
            table = wf_u32_at(entry, ADDRESS_TABLE_AT);
        wf_pe_import import = {0};
        WF_TRY(read_name(s, &import.library, self, wf_u32_at(entry, LIBRARY_AT)));
        WF_TRY(read_symbols(s, &import.symbols, self, at_address(self, table)));
        WF_PUSH(s, &pe->imports, import);
    }
}

static int read_exports(wf_scope *s, wf_pe *pe, image *self)
{
    uint32_t address = directory_address(self, EXPORT_DIRECTORY);
    if (!address)
        return WHEELFIT_OK;
    wf_bytes header = at_address(self, address);
    wf_bytes names = at_address(self, wf_u32_at(header, NAMES_AT));
    uint64_t count = wf_u32_at(header, NAME_COUNT_AT);
    if (header.size < EXPORTS_SIZE || names.size < 4 * count)
        return damaged(s, "its exports lie outside its sections");
    pe->first_ordinal = wf_u32_at(header, FIRST_ORDINAL_AT);
    pe->ordinal_count = wf_u32_at(header, ORDINAL_COUNT_AT);
    for (uint64_t i = 0; i < count; i++) {
        const char *name;
        WF_TRY(read_name(s, &name, self, wf_u32_at(names, 4 * i)));
        WF_PUSH(s, &pe->exports, name);
    }
    WF_SORT(pe->exports, wf_by_string);
    return WHEELFIT_OK;
}

int wf_pe_parse(wf_scope *s, wf_pe *pe, wf_bytes file)
{
    *pe = (wf_pe){0};
    if (!wf_is_pe(file))
        return wf_fail(s, WHEELFIT_INVALID, "it is not a Windows DLL");
    image self = {file, header_of(file), .budget = file.size};
    pe->arch = arch_of(s, wf_u16_at(self.header, MACHINE_AT));
    WF_TRY(read_headers(s, &self));
    WF_TRY(read_imports(s, pe, &self));
    return read_exports(s, pe, &self);
}

int wf_pe_open(wf_scope *s, wf_pe *pe, const char *path)
{
    WF_SCOPE(mapped, s);
    wf_bytes file;
    WF_TRY(wf_file_map(mapped, &file, path));
    return wf_pe_parse(s, pe, file);
}

bool wf_pe_exports(const wf_pe *pe, const char *symbol)
{
    const char *digits = symbol;
    uint64_t ordinal;
    if (wf_skip(&digits, "#") && wf_skip_number(&digits, &ordinal))
        return ordinal - pe->first_ordinal < pe->ordinal_count;
    return WF_FIND(pe->exports, &symbol, wf_by_string);
}

bool wf_pe_section(wf_bytes *content, wf_bytes file, const char *name)
{
    wf_bytes sections = sections_of(file);
    for (size_t at = 0; at < sections.size; at += SECTION_SIZE) {
        wf_bytes section = wf_bytes_from(sections, at);
        if (strncmp(section.data, name, NAME_SIZE) != 0)
            continue;
        /* What is stored is padded to a whole block. */
        *content = stored_content(file, section);
        content->size = WF_MIN(content->size, wf_u32_at(section, LOADED_SIZE_AT));
        return true;
    }
    return false;
}

#include "binary/elf.h"

#include "base/file.h"

#include <elf.h>

/* A member of an <elf.h> struct, from bytes that may be misaligned or too few. */
#define FIELD(bytes, type, member)                                                                 \
    wf_number_at(bytes, offsetof(type, member), sizeof(((type *)0)->member))

enum { HIDDEN_VERSION = 0x8000, VERSION_LIMIT = 4096, GNU_HASH_HEADER = 16 };

#define damaged(s, what) wf_fail(s, WHEELFIT_INVALID, "truncated or corrupt ELF file: %s", what)

static wf_bytes entry_at(wf_bytes table, size_t index, size_t size)
{
    return wf_bytes_slice(table, (uint64_t)index * size, size);
}

bool wf_is_elf(wf_bytes file)
{
    return wf_bytes_start_with(file, ELFMAG);
}

static const char *arch_of(wf_scope *s, wf_bytes file)
{
    static const struct {
        unsigned machine;
        const char *name;
    } known[] = {{EM_X86_64, "x86_64"}, {EM_AARCH64, "aarch64"}, {EM_PPC64, "ppc64le"},
                 {EM_RISCV, "riscv64"}, {EM_386, "i686"},        {EM_ARM, "armv7l"},
                 {EM_CUDA, "cuda"},     {EM_AMDGPU, "amdgpu"}};
    unsigned machine = (unsigned)FIELD(file, Elf64_Ehdr, e_machine);
    for (size_t i = 0; i < WF_COUNT(known); i++)
        if (known[i].machine == machine)
            return known[i].name;
    return wf_format(s, "ELF machine %u", machine);
}

/* Returns the file's bytes from a virtual address to the end of its segment. */
static wf_bytes at_address(const wf_elf *elf, uint64_t address)
{
    for (size_t i = 0; address && i < elf->segments.size / sizeof(Elf64_Phdr); i++) {
        wf_bytes segment = entry_at(elf->segments, i, sizeof(Elf64_Phdr));
        uint64_t into = address - FIELD(segment, Elf64_Phdr, p_vaddr);
        uint64_t size = FIELD(segment, Elf64_Phdr, p_filesz);
        if (FIELD(segment, Elf64_Phdr, p_type) == PT_LOAD && into < size)
            return wf_bytes_slice(elf->file, FIELD(segment, Elf64_Phdr, p_offset) + into,
                                  size - into);
    }
    return (wf_bytes){"", 0};
}

static int read_tables(wf_scope *s, wf_elf *elf)
{
    wf_bytes file = elf->file;
    uint64_t segments = FIELD(file, Elf64_Ehdr, e_phnum) * sizeof(Elf64_Phdr);
    uint64_t sections = FIELD(file, Elf64_Ehdr, e_shnum) * sizeof(Elf64_Shdr);
    elf->segments = wf_bytes_slice(file, FIELD(file, Elf64_Ehdr, e_phoff), segments);
    elf->sections = wf_bytes_slice(file, FIELD(file, Elf64_Ehdr, e_shoff), sections);
    if (elf->segments.size != segments || elf->sections.size != sections)
        return damaged(s, "its headers lie past its end");

    for (size_t i = 0; i < segments / sizeof(Elf64_Phdr); i++) {
        wf_bytes segment = entry_at(elf->segments, i, sizeof(Elf64_Phdr));
        uint64_t offset = FIELD(segment, Elf64_Phdr, p_offset);
        uint64_t size = FIELD(segment, Elf64_Phdr, p_filesz);
        if (size && !wf_bytes_hold(file, offset, size))
            return damaged(s, "a segment lies past its end");
        if (FIELD(segment, Elf64_Phdr, p_type) == PT_DYNAMIC)
            elf->dynamic = wf_bytes_slice(file, offset, size);
    }
    for (size_t i = 0; i < sections / sizeof(Elf64_Shdr); i++) {
        wf_bytes section = entry_at(elf->sections, i, sizeof(Elf64_Shdr));
        uint64_t type = FIELD(section, Elf64_Shdr, sh_type),
                 size = FIELD(section, Elf64_Shdr, sh_size);
        if (type != SHT_NOBITS && !wf_bytes_hold(file, FIELD(section, Elf64_Shdr, sh_offset), size))
            return damaged(s, "a section lies past its end");
        if (type == SHT_DYNSYM)
            elf->symbol_count = size / sizeof(Elf64_Sym);
    }
    return WHEELFIT_OK;
}

static bool next_tag(wf_bytes *dynamic, uint64_t *tag, uint64_t *value)
{
    *tag = FIELD(*dynamic, Elf64_Dyn, d_tag);
    *value = FIELD(*dynamic, Elf64_Dyn, d_un);
    *dynamic = wf_bytes_from(*dynamic, sizeof(Elf64_Dyn));
    return *tag != DT_NULL;
}

static uint64_t tag_value(wf_bytes dynamic, uint64_t wanted)
{
    for (uint64_t tag, value; next_tag(&dynamic, &tag, &value);)
        if (tag == wanted)
            return value;
    return 0;
}

static int read_names(wf_scope *s, wf_elf *elf, wf_bytes dynamic)
{
    for (uint64_t tag, value; next_tag(&dynamic, &tag, &value);) {
        if (tag != DT_NEEDED && tag != DT_SONAME && tag != DT_RPATH && tag != DT_RUNPATH)
            continue;
        const char *name = wf_string_at(elf->strings, value);
        if (!name)
            return damaged(s, "a library name lies outside its string table");
        if (tag == DT_NEEDED)
            WF_PUSH(s, &elf->needed, name);
        else if (tag == DT_SONAME)
            elf->soname = name;
        else if (tag == DT_RPATH)
            elf->rpath = name;
        else
            elf->runpath = name;
    }
    return WHEELFIT_OK;
}

/* Follows one of the version tables' relative links; 0 ends the chain. */
static wf_bytes follow(wf_bytes entry, uint64_t link)
{
    return link ? wf_bytes_from(entry, link) : (wf_bytes){"", 0};
}

static int add_version(wf_scope *s, wf_elf *elf, wf_elf_version version)
{
    if (!version.name || elf->versions.count == VERSION_LIMIT)
        return damaged(s, "its symbol versions cannot be read");
    WF_PUSH(s, &elf->versions, version);
    return WHEELFIT_OK;
}

static int read_versions(wf_scope *s, wf_elf *elf, wf_bytes dynamic)
{
    for (wf_bytes need = at_address(elf, tag_value(dynamic, DT_VERNEED)); need.size;
         need = follow(need, FIELD(need, Elf64_Verneed, vn_next))) {
        const char *library = wf_string_at(elf->strings, FIELD(need, Elf64_Verneed, vn_file));
        for (wf_bytes aux = follow(need, FIELD(need, Elf64_Verneed, vn_aux)); aux.size;
             aux = follow(aux, FIELD(aux, Elf64_Vernaux, vna_next))) {
            const char *name = wf_string_at(elf->strings, FIELD(aux, Elf64_Vernaux, vna_name));
            wf_elf_version version = {library ? name : NULL, library,
                                      (unsigned)FIELD(aux, Elf64_Vernaux, vna_other),
                                      FIELD(aux, Elf64_Vernaux, vna_flags) & VER_FLG_WEAK, aux};
            WF_TRY(add_version(s, elf, version));
        }
    }
    for (wf_bytes own = at_address(elf, tag_value(dynamic, DT_VERDEF)); own.size;
         own = follow(own, FIELD(own, Elf64_Verdef, vd_next))) {
        wf_bytes aux = follow(own, FIELD(own, Elf64_Verdef, vd_aux));
        wf_elf_version version = {
            .name = wf_string_at(elf->strings, FIELD(aux, Elf64_Verdaux, vda_name)),
            .index = (unsigned)FIELD(own, Elf64_Verdef, vd_ndx),
        };
        WF_TRY(add_version(s, elf, version));
    }
    return WHEELFIT_OK;
}

struct gnu_hash {
    uint32_t bucket_count, first_symbol;
    wf_bytes buckets, chains;
};

static struct gnu_hash split_gnu_hash(wf_bytes table)
{
    uint32_t bucket_count = wf_u32_at(table, 0);
    wf_bytes rest = wf_bytes_from(table, GNU_HASH_HEADER + 8 * (uint64_t)wf_u32_at(table, 8));
    wf_bytes buckets = wf_bytes_slice(rest, 0, 4 * (uint64_t)bucket_count);
    return (struct gnu_hash){buckets.size ? bucket_count : 0, wf_u32_at(table, 4), buckets,
                             wf_bytes_from(rest, buckets.size)};
}

/* Without section headers, the symbols can be counted only by the end of the last hash chain. */
static size_t count_hashed_symbols(wf_bytes table)
{
    struct gnu_hash hash = split_gnu_hash(table);
    uint64_t last = 0;
    for (uint64_t i = 0; i < hash.bucket_count; i++)
        last = WF_MAX(last, wf_u32_at(hash.buckets, 4 * i));
    if (last < hash.first_symbol || !hash.bucket_count)
        return hash.first_symbol;
    while (wf_bytes_hold(hash.chains, 4 * (last - hash.first_symbol), 4) &&
           !(wf_u32_at(hash.chains, 4 * (last - hash.first_symbol)) & 1))
        last++;
    return last + 1;
}

static int read_dynamic(wf_scope *s, wf_elf *elf)
{
    wf_bytes dynamic = elf->dynamic;
    elf->strings = wf_bytes_slice(at_address(elf, tag_value(dynamic, DT_STRTAB)), 0,
                                  tag_value(dynamic, DT_STRSZ));
    elf->symbols = at_address(elf, tag_value(dynamic, DT_SYMTAB));
    elf->symbol_versions = at_address(elf, tag_value(dynamic, DT_VERSYM));
    elf->gnu_hash = at_address(elf, tag_value(dynamic, DT_GNU_HASH));
    if (!elf->symbol_count)
        elf->symbol_count = wf_u32_at(at_address(elf, tag_value(dynamic, DT_HASH)), 4);
    if (!elf->symbol_count)
        elf->symbol_count = count_hashed_symbols(elf->gnu_hash);
    if (!elf->strings.size || elf->symbol_count > elf->symbols.size / sizeof(Elf64_Sym))
        return damaged(s, "its symbol table lies outside it");
    WF_TRY(read_names(s, elf, dynamic));
    return read_versions(s, elf, dynamic);
}

int wf_elf_parse(wf_scope *s, wf_elf *elf, wf_bytes file)
{
    if (!wf_is_elf(file))
        return wf_fail(s, WHEELFIT_INVALID, "not an ELF file");
    if (file.size < sizeof(Elf64_Ehdr))
        return damaged(s, "it ends inside its header");
    bool big_endian = file.data[EI_DATA] == ELFDATA2MSB;
    *elf = (wf_elf){.arch = big_endian ? "a big-endian CPU" : arch_of(s, file), .file = file};
    if (big_endian || file.data[EI_CLASS] != ELFCLASS64)
        return WHEELFIT_OK;
    WF_TRY(read_tables(s, elf));
    if (elf->dynamic.size)
        return read_dynamic(s, elf);
    elf->symbol_count = 0;
    return WHEELFIT_OK;
}

int wf_elf_open(wf_scope *s, wf_elf *elf, const char *path)
{
    wf_bytes file;
    WF_TRY(wf_file_map(s, &file, path));
    return wf_elf_parse(s, elf, file);
}

wf_elf_symbol wf_elf_symbol_at(const wf_elf *elf, size_t index)
{
    wf_bytes entry = entry_at(elf->symbols, index, sizeof(Elf64_Sym));
    const char *name = wf_string_at(elf->strings, FIELD(entry, Elf64_Sym, st_name));
    unsigned binding = (unsigned)ELF64_ST_BIND(FIELD(entry, Elf64_Sym, st_info));
    wf_elf_symbol symbol = {
        .name = name && binding != STB_LOCAL ? name : "",
        .defined = FIELD(entry, Elf64_Sym, st_shndx) != SHN_UNDEF,
        .weak = binding == STB_WEAK,
    };
    unsigned version = wf_u16_at(elf->symbol_versions, 2 * index) & (HIDDEN_VERSION - 1);
    if (version > VER_NDX_GLOBAL)
        WF_EACH (known, elf->versions)
            if ((known->index & (HIDDEN_VERSION - 1)) == version)
                symbol.version = known;
    return symbol;
}

static bool binds(const wf_elf *elf, size_t index, const char *name, const char *version)
{
    wf_elf_symbol symbol = wf_elf_symbol_at(elf, index);
    return symbol.defined && wf_equal(symbol.name, name) &&
           (!version || !symbol.version || wf_equal(symbol.version->name, version));
}

bool wf_elf_defines(const wf_elf *elf, const char *name, const char *version)
{
    struct gnu_hash table = split_gnu_hash(elf->gnu_hash);
    if (!table.bucket_count) {
        for (size_t i = 1; i < elf->symbol_count; i++)
            if (binds(elf, i, name, version))
                return true;
        return false;
    }
    uint32_t hash = 5381;
    for (const char *c = name; *c; c++)
        hash = hash * 33 + (unsigned char)*c;
    size_t index = wf_u32_at(table.buckets, 4 * (uint64_t)(hash % table.bucket_count));
    for (; index && index >= table.first_symbol && index < elf->symbol_count; index++) {
        uint32_t link = wf_u32_at(table.chains, 4 * (index - table.first_symbol));
        if ((link | 1) == (hash | 1) && binds(elf, index, name, version))
            return true;
        if (link & 1)
            break;
    }
    return false;
}

static wf_bytes section_content(const wf_elf *elf, wf_bytes header)
{
    uint64_t size = FIELD(header, Elf64_Shdr, sh_size);
    return wf_bytes_slice(elf->file, FIELD(header, Elf64_Shdr, sh_offset),
                          FIELD(header, Elf64_Shdr, sh_type) == SHT_NOBITS ? 0 : size);
}

bool wf_elf_section(const wf_elf *elf, wf_bytes *content, const char *name)
{
    size_t names_index = FIELD(elf->file, Elf64_Ehdr, e_shstrndx);
    wf_bytes names = section_content(elf, entry_at(elf->sections, names_index, sizeof(Elf64_Shdr)));
    for (size_t i = 0; i < elf->sections.size / sizeof(Elf64_Shdr); i++) {
        wf_bytes header = entry_at(elf->sections, i, sizeof(Elf64_Shdr));
        if (wf_equal(wf_string_at(names, FIELD(header, Elf64_Shdr, sh_name)), name)) {
            *content = section_content(elf, header);
            return true;
        }
    }
    return false;
}

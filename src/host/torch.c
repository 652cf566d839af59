#include "host/torch.h"

#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "binary/elf.h"

/* c10::detail::torchCheckFail, which every torch exports; its last parameter is a std::string. */
#define CHECK_FAIL "_ZN3c106detail14torchCheckFailEPKcS2_j"

/* The string in `name = '...'` or `name: Optional[str] = '...'`; NULL for None. */
static const char *assigned_text(wf_scope *s, const wf_strings *lines, const char *name)
{
    WF_EACH (line, *lines) {
        const char *rest = *line, *value = wf_after(rest, "=");
        if (!value || !wf_skip(&rest, name) || !wf_is_one_of(*rest, " :="))
            continue;
        value += strspn(value, " ");
        return wf_is_one_of(*value, "'\"") ? wf_copy_until(s, value + 1, "'\"") : NULL;
    }
    return NULL;
}

static wf_maybe read_cxx11_abi(wf_scope *s, const char *folder)
{
    WF_SCOPE(scratch, s);
    wf_elf c10;
    if (wf_elf_open(scratch, &c10, wf_path_join(scratch, folder, "lib/libc10.so")) != WHEELFIT_OK)
        return WF_UNKNOWN;
    if (wf_elf_defines(&c10, CHECK_FAIL "RKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE",
                       NULL))
        return WF_YES;
    return wf_elf_defines(&c10, CHECK_FAIL "RKSs", NULL) ? WF_NO : WF_UNKNOWN;
}

const wf_version *wf_torch_ngc(wf_scope *s, const wf_version *torch)
{
    return wf_version_parse_start(s, torch ? wf_after(torch->local, "nv") : NULL);
}

wf_torch wf_torch_read(wf_scope *s, const char *folder)
{
    if (!folder)
        return (wf_torch){.installed = WF_NO};
    wf_strings lines = wf_split(s, wf_file_peek(s, wf_path_join(s, folder, "version.py")), "\r\n");
    wf_torch torch = {
        .installed = WF_YES,
        .version = wf_version_parse(s, assigned_text(s, &lines, "__version__")),
        .cxx11_abi = read_cxx11_abi(s, folder),
        .folder = folder,
    };
    torch.ngc = wf_torch_ngc(s, torch.version);
    /* Older containers say it in a variable alone. */
    if (!torch.ngc && torch.version &&
        wf_equal(torch.version->text,
                 wf_version_text(wf_version_parse(s, wf_getenv("PYTORCH_VERSION")))))
        torch.ngc = wf_version_parse(s, wf_getenv("NVIDIA_PYTORCH_VERSION"));

    const wf_version *cuda = wf_version_parse_start(s, assigned_text(s, &lines, "cuda"));
    const wf_version *hip = wf_version_parse_start(s, assigned_text(s, &lines, "hip"));
    if (cuda)
        torch.stack = (wf_stack){WF_STACK_CUDA, cuda};
    else if (hip)
        torch.stack = (wf_stack){WF_STACK_ROCM, hip};
    else if (torch.version)
        torch.stack.kind = WF_STACK_CPU;
    return torch;
}

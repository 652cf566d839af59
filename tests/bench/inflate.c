/* Prints the seconds that inflating a wheel takes, with nothing downloaded, hashed or written. */
#include <stdio.h>

#include "base/units.h"
#include "wheel/zip.h"

static int discard(wf_scope *s, void *context, const void *bytes, size_t size)
{
    (void)s, (void)context, (void)bytes, (void)size;
    return WHEELFIT_OK;
}

static int inflate_all(wf_scope *s, const char *path)
{
    wf_zip zip;
    WF_TRY(wf_zip_open_file(s, &zip, path));
    double start = wf_now();
    WF_EACH (member, zip.members)
        WF_TRY(wf_zip_extract(s, &zip, member, discard, NULL));
    printf("%.3f\n", wf_now() - start);
    return WHEELFIT_OK;
}

int main(int argc, char **argv)
{
    static wf_caller caller;
    wf_scope *s = wf_scope_root(&caller);
    return argc == 2 && s ? inflate_all(s, argv[1]) : WHEELFIT_USAGE;
}

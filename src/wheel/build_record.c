#include "wheel/build_record.h"

void wf_build_record_write(wf_json document, const wf_build_record *record)
{
    wf_needs_write(wf_json_add_object(document, "needs"), &record->needs);
    wf_json_add_texts(document, "gpus", &record->gpus);
    wf_json_add_texts(document, "without", &record->without);
    wf_json_add_known(document, "variant", record->variant);
    if (record->gpu_units)
        wf_json_add_count(document, "gpu_units", record->gpu_units);
}

static int parse(wf_scope *s, wf_build_record *record, const char *text)
{
    const cJSON *document, *needs;
    WF_TRY(wf_json_parse_document(s, &document, wf_bytes_of(text)));
    WF_TRY(wf_json_read_object(s, &needs, document, "needs"));
    WF_TRY(wf_needs_read(s, &record->needs, needs));
    WF_TRY(wf_json_read_texts(s, &record->gpus, document, "gpus"));
    WF_TRY(wf_json_read_texts(s, &record->without, document, "without"));
    WF_TRY(wf_json_read_count(s, &record->gpu_units, document, "gpu_units"));
    return wf_json_read_text(s, &record->variant, document, "variant");
}

int wf_build_record_parse(wf_scope *s, wf_build_record *record, const char *text)
{
    *record = (wf_build_record){.exists = text};
    if (text && parse(s, record, text) != WHEELFIT_OK)
        return wf_about(s, WF_BUILD_RECORD, WHEELFIT_INVALID);
    return WHEELFIT_OK;
}

/* Reads the config.json of a model, as Hugging Face's libraries write it. */
#ifndef WF_JOB_MODEL_CONFIG_H
#define WF_JOB_MODEL_CONFIG_H

#include "fit/model.h"

/* Returns a model that needs nothing yet. */
wf_model wf_model_new(wf_scope *s);
/* Adds what one config needs. */
int wf_model_add(wf_scope *s, wf_model *model, wf_bytes config);

/* Each path is a config or a folder with one. It says what they need together. */
int wf_model_read(wf_scope *s, const wf_model **model, const wf_strings *paths);

#endif

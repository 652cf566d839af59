/*
 * Each family of models has its own keys, and a saved config may omit what equals the family's
 * default. So a key that is absent rules nothing out, unless it is one that only its users have.
 */
#include "job/model_config.h"

#include "base/file.h"
#include "base/json.h"
#include "base/units.h"

#include <inttypes.h>

/* These are patterns for keys. */
#define HEADS "*attention_heads", "*num_heads", "*n_heads", "n_head"
#define WIDTHS "hidden_size", "n_embd", "d_model", "dim", "embed_dim"
#define HEAD_SIZES                                                                                 \
    "head_dim", "head_size", "attention_head_dim", "d_kv", "kv_channels", "d_head", "dim_head"
#define DROPOUTS "*attention*drop*", "*attn*drop*"
#define WINDOWS "*window*", "local_attention", "attention_chunk_size"
#define SOFTCAPS "*softcap*", "*soft_cap*", "*logit_cap*", "max_attn_val*"
#define POSITIONS "*rope*", "*rotary*", "*position*", "patch_size"

#define HAS_KEY(object, ...) has_key(object, (const char *const[]){__VA_ARGS__, NULL})

static bool has_key(const cJSON *object, const char *const *patterns)
{
    WF_JSON_EACH (item, object)
        if (wf_matches_any(item->string, patterns))
            return true;
    return false;
}

static bool is_on(const cJSON *item)
{
    return cJSON_IsNumber(item) ? item->valuedouble > 0
                                : !cJSON_IsNull(item) && !cJSON_IsFalse(item);
}

static void may_use(wf_model *model, const char *feature)
{
    WF_KEEP_IF(each, model->unused, !wf_equal(*each, feature));
}

/* Returns whether it is a size at all. */
static bool add_size(wf_scope *s, wf_model *model, uint64_t size)
{
    if (size && !WF_ANY(known, model->head_sizes, *known == size))
        WF_PUSH(s, &model->head_sizes, size);
    return size;
}

/* Returns false if the object does not tell the size of its heads. */
static bool add_sizes(wf_scope *s, wf_model *model, const cJSON *object, const char *family)
{
    /* With latent attention (MLA), a query has two parts, and `head_dim` is only one of them. */
    if (wf_json_count(object, "qk_nope_head_dim")) {
        uint64_t rotated = wf_json_count(object, "qk_rope_head_dim");
        add_size(s, model, wf_json_count(object, "v_head_dim"));
        return rotated && add_size(s, model, wf_json_count(object, "qk_nope_head_dim") + rotated);
    }
    /* In a diffusion UNet, `attention_head_dim` is the number of heads. */
    if (HAS_KEY(object, "block_out_channels"))
        return false;
    bool is_stated = false, is_known = false;
    WF_JSON_EACH (item, object) {
        if (!WF_MATCHES(item->string, HEAD_SIZES, "*_head_dim") || cJSON_IsNull(item))
            continue;
        if (!add_size(s, model, wf_json_count(object, item->string)))
            return false;
        is_stated |= WF_MATCHES(item->string, HEAD_SIZES);
        is_known = true;
    }
    /* These families have a default size, which need not be the width divided by the heads. */
    if (is_stated || WF_MATCHES(family, "*gemma*", "qwen3", "qwen3_*text", "*t5", "deepseek_v*"))
        return is_stated;
    /* In Qwen2-VL's vision encoder, `hidden_size` is the width of the output, after attention. */
    bool has_own_width = wf_equal(object->string, "vision_config") &&
                         wf_json_count(object, "embed_dim") && wf_json_count(object, "num_heads");
    WF_JSON_EACH (heads, object) {
        uint64_t count = wf_json_count(object, heads->string);
        if (!count || !WF_MATCHES(heads->string, HEADS) || strstr(heads->string, "kv"))
            continue;
        WF_JSON_EACH (item, object) {
            uint64_t width = wf_json_count(object, item->string);
            if (WF_MATCHES(item->string, WIDTHS) && width % count == 0 &&
                !(has_own_width && wf_equal(item->string, "hidden_size")))
                is_known |= add_size(s, model, width / count);
        }
    }
    return is_known;
}

/* Notes the features that a part of a model may use although it does not say so. */
static void add_defaults(wf_model *model, const cJSON *object, const char *family)
{
    if (!HAS_KEY(object, DROPOUTS))
        may_use(model, "dropout");
    /* ALiBi takes the place of position embeddings, and often has no key. */
    if (!HAS_KEY(object, POSITIONS) || WF_MATCHES(family, "bloom", "mpt", "baichuan*"))
        may_use(model, "alibi");
    if (!HAS_KEY(object, WINDOWS) &&
        WF_MATCHES(family, "*gemma?*", "mistral", "ministral", "cohere2*", "modernbert*"))
        may_use(model, "local");
    if (!HAS_KEY(object, "attn*softcap*") && WF_MATCHES(family, "gemma2", "t5gemma*"))
        may_use(model, "softcap");
}

static void add_setting(wf_scope *s, wf_model *model, const cJSON *object, const cJSON *item)
{
    const char *key = item->string, *text = cJSON_IsString(item) ? item->valuestring : "";
    if (!is_on(item))
        return;
    if (WF_MATCHES(key, DROPOUTS))
        may_use(model, "dropout");
    if (strstr(key, "alibi") || wf_equal_any_case(text, "alibi"))
        may_use(model, "alibi");
    if (WF_MATCHES(key, WINDOWS) && !cJSON_IsFalse(wf_json_get(object, "use_sliding_window")))
        may_use(model, "local");
    /* A cap on the final logits is applied outside attention. */
    if (WF_MATCHES(key, SOFTCAPS) && !wf_starts_with(key, "final"))
        may_use(model, "softcap");
    if (WF_IS_AMONG(key, "dtype", "torch_dtype") && wf_ends_with(text, "float16"))
        wf_strings_add_once(s, &model->types, wf_ends_with(text, "bfloat16") ? "bf16" : "fp16");
}

/*
 * Returns whether the object, or one inside it, is a model or a part of one, such as its encoder.
 */
static bool add_object(wf_scope *s, wf_model *model, const cJSON *object)
{
    const char *family = wf_either(wf_json_text(object, "model_type"), "");
    bool has_parts = false;
    WF_JSON_EACH (item, object) {
        add_setting(s, model, object, item);
        /* A classifier's labels are keys too, and one of ImageNet's is "window shade". */
        if (cJSON_IsObject(item) && !wf_equal(item->string, "label2id"))
            has_parts |= add_object(s, model, item);
    }
    bool has_heads = HAS_KEY(object, HEADS, HEAD_SIZES);
    bool is_part = object->string && (*family || WF_MATCHES(object->string, "text_config",
                                                            "vision_config", "audio_config"));
    if (has_heads || (is_part && !has_parts)) {
        if (!add_sizes(s, model, object, family)) {
            model->may_use_any_size = true;
            wf_note(
                s,
                "--for-model: %s has no number for head_dim, nor any that it surely follows from",
                wf_either(object->string, "the config"));
        }
        add_defaults(model, object, family);
    }
    return has_heads || has_parts || is_part;
}

wf_model wf_model_new(wf_scope *s)
{
    return (wf_model){.unused = WF_STRINGS(s, "alibi", "dropout", "local", "softcap")};
}

int wf_model_add(wf_scope *s, wf_model *model, wf_bytes config)
{
    const cJSON *top;
    /* Python writes these two words, which JSON lacks. No key that is read here has them. */
    if (strlen(config.data) == config.size)
        config =
            wf_bytes_of(wf_replace(s, wf_replace(s, config.data, "Infinity", "1"), "NaN", "1"));
    WF_TRY(wf_json_parse(s, &top, config));
    wf_strings earlier = model->types;
    model->types = (wf_strings){0};
    if (!cJSON_IsObject(top) || !add_object(s, model, top))
        return wf_fail(
            s, WHEELFIT_USAGE,
            "it describes no attention: it has no num_attention_heads, head_dim or the like");
    /* The kernels take only 16-bit types. Whoever loads other weights chooses one of those. */
    const char *type = wf_either(wf_json_text(top, "dtype"), wf_json_text(top, "torch_dtype"));
    model->may_use_any_type |= !model->types.count || (type && !wf_ends_with(type, "float16")) ||
                               cJSON_IsObject(wf_json_get(top, "quantization_config"));
    WF_EACH (each, earlier)
        wf_strings_add_once(s, &model->types, *each);
    return WHEELFIT_OK;
}

static void describe(wf_scope *s, const wf_model *model)
{
    const char *sizes =
        WF_JOIN(s, size, model->head_sizes, wf_format(s, "%" PRIu64, *size), " and ");
    wf_note(s, "--for-model: the head size is %s, and the type is %s",
            model->may_use_any_size ? "not certain" : sizes,
            model->may_use_any_type ? "not certain" : wf_join(s, &model->types, " and "));
}

int wf_model_read(wf_scope *s, const wf_model **model, const wf_strings *paths)
{
    wf_model all = wf_model_new(s);
    WF_EACH (given, *paths) {
        const char *path = wf_is_folder(*given) ? wf_path_join(s, *given, "config.json") : *given;
        wf_bytes config;
        if (wf_about(s, "--for-model", wf_file_read(s, &config, path, 16 * WF_MIB)))
            return wf_hint(
                s, WHEELFIT_USAGE,
                "name a model's config.json on this machine, or the folder that holds it");
        WF_TRY(wf_about(s, wf_format(s, "--for-model: %s", path), wf_model_add(s, &all, config)));
    }
    describe(s, &all);
    *model = WF_CLONE(s, wf_model, &all);
    return WHEELFIT_OK;
}

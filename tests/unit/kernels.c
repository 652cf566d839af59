#include "fit/kernels.h"
#include "harness.h"
#include "job/model_config.h"

static const char *text_of(wf_scope *s, wf_strings names)
{
    return wf_join(s, &names, ",");
}

TEST(a_unit_is_named_for_a_head_size_and_a_type)
{
    static const char *const cases[][2] = {
        {"src/flash_fwd_block_hdim128_bf16_causal_sm80.cu", "hdim128,bf16"},
        {"flash_fwd_hdim64_256_e4m3_sm90.cu", "hdim64,e4m3"},
        {"decode_head_dim_64_float16.cu", "hdim64,fp16"},
        {"Attention_BFloat16_HD96.cu", "hdim96,bf16"},
        {"prefill_head_128_q_bf16_kv_e4m3.cu", "hdim128"},
        {"fwd_hdim32.cu", "hdim32"},
        {"selective_scan_fwd_fp16.cu", ""},
        {"flash_fwd_hdimall_bf16_sm90.cu", ""},
        {"hdim64/lookahead2_bf16.cu", ""},
    };
    for (size_t i = 0; i < WF_COUNT(cases); i++)
        CHECK_TEXT(text_of(s, wf_kernels_of_unit(s, cases[i][0])), cases[i][1]);
    wf_strings units = WF_STRINGS(s, "a_hdim128_fp16.cu", "api.cu", "a_hdim32_bf16.cu");
    CHECK_TEXT(text_of(s, wf_kernels_of_units(s, &units)), "hdim32,hdim128,bf16,fp16");
}

TEST(a_function_is_for_the_kernels_in_its_mangled_name)
{
    static const char *const cases[][2] = {
        {"_ZN5flash3runIN7cutlass10bfloat16_tELi128ELb0EEEvv", "hdim128,bf16"},
        {"_Z3runI6__halfLj32EEvv", "hdim32,fp16"},
        {"run_hdim32_bf16", "hdim32,bf16"},
        {"run_hdim320_bf16", ""},
        {"_Z4castIN7cutlass6half_tEEvv", ""},
        {"_ZN2at6native3sumIN3c104HalfELi32EEEvv", ""},
    };
    wf_strings kernels = WF_STRINGS(s, "hdim32", "hdim128", "bf16", "fp16");
    for (size_t i = 0; i < WF_COUNT(cases); i++)
        CHECK_TEXT(text_of(s, wf_kernels_of_symbol(s, &kernels, cases[i][0])), cases[i][1]);
}

TEST(only_the_alternatives_to_a_kept_kernel_are_omitted)
{
    static const char *const cases[][2] = {
        {"hdim32,bf16", "hdim128,fp16"}, {"fp16", "bf16"}, {"hdim96,bf16", "fp16"}, {"", ""}};
    wf_strings kernels = WF_STRINGS(s, "hdim32", "hdim128", "bf16", "fp16");
    for (size_t i = 0; i < WF_COUNT(cases); i++) {
        wf_strings keep = wf_split(s, cases[i][0], ",");
        CHECK_TEXT(text_of(s, wf_kernels_omitted(s, &kernels, &keep)), cases[i][1]);
    }
}

/* Returns "KEEP / WITHOUT" for configs that have ' for each quote, and | between them. */
static const char *choice_for(wf_scope *s, const char *configs)
{
    wf_strings kernels = wf_split(s, "hdim32 hdim64 hdim96 hdim128 hdim192 hdim256 fp16 bf16", " ");
    wf_model model = wf_model_new(s);
    WF_EACH (config, wf_split(s, wf_replace(s, configs, "'", "\""), "|"))
        if (wf_model_add(s, &model, wf_bytes_of(wf_format(s, "{%s}", *config))) != WHEELFIT_OK)
            return "refused";
    wf_strings keep = wf_model_kernels(s, &model, &kernels);
    return wf_format(s, "%s / %s", text_of(s, keep), text_of(s, wf_model_unused(s, &model, &keep)));
}

#define PLAIN "'attention_dropout': 0.0, 'rope_theta': 1e4, "
#define LLAMA PLAIN "'hidden_size': 4096, 'num_attention_heads': 32, 'num_key_value_heads': 8"
#define ALL "alibi,dropout,local,softcap"

TEST(a_config_gives_the_head_sizes_and_types)
{
    static const char *const cases[][2] = {
        {LLAMA ", 'torch_dtype': 'bfloat16'", "hdim128,bf16 / " ALL ",uneven-k"},
        {LLAMA ", 'dtype': 'float16', 'head_dim': 64", "hdim64,fp16 / " ALL ",uneven-k"},
        {LLAMA ", 'dtype': 'float32', 'head_dim': null", "hdim128 / " ALL ",uneven-k"},
        {LLAMA ", 'dtype': 'bfloat16', 'quantization_config': {}, 'head_dim': 80", "hdim96 / " ALL},
        {LLAMA ", 'dtype': 'bfloat16', 'head_dim': 512", "bf16 / " ALL},
        {LLAMA ", 'head_dim': '64'", " / " ALL},
        {LLAMA ", 'head_dim': 64, 'global_head_dim': 256", "hdim64,hdim256 / " ALL ",uneven-k"},
        {LLAMA
         ", 'head_dim': 64, 'qk_nope_head_dim': 128, 'qk_rope_head_dim': 64, 'v_head_dim': 128",
         "hdim128,hdim192 / " ALL ",uneven-k"},
        {LLAMA ", 'model_type': 'gemma'", " / " ALL},
        {LLAMA ", 'time_step_limit': [0.0, Infinity]", "hdim128 / " ALL ",uneven-k"},
        {PLAIN "'d_model': 768, 'encoder_attention_heads': 12, 'decoder_attention_heads': 6",
         "hdim64,hdim128 / " ALL ",uneven-k"},
        {PLAIN "'embed_dim': 96, 'num_heads': [3, 6]", " / " ALL},
        {"'block_out_channels': [320], 'attention_head_dim': 8", " / local,softcap"},
        {"'dtype': 'bfloat16', 'text_config': {" LLAMA "}, 'vision_config': {" PLAIN
         "'hidden_size': 1152, 'num_attention_heads': 16}",
         "hdim128,hdim96,bf16 / " ALL},
        {LLAMA ", 'vision_config': {" PLAIN
               "'embed_dim': 1280, 'hidden_size': 3584, 'num_heads': 16}",
         "hdim96,hdim128 / " ALL},
        {"'text_config': {'model_type': 'llama'}, 'vision_config': {" LLAMA "}",
         " / local,softcap"},
        {LLAMA ", 'dtype': 'bfloat16'|" LLAMA ", 'dtype': 'float16', 'head_dim': 64",
         "hdim128,hdim64,fp16,bf16 / " ALL ",uneven-k"},
        {LLAMA ", 'dtype': 'bfloat16'|" LLAMA, "hdim128 / " ALL ",uneven-k"},
        {"'model_type': 'resnet', 'hidden_sizes': [256]", "refused"},
    };
    for (size_t i = 0; i < WF_COUNT(cases); i++)
        CHECK_TEXT(choice_for(s, cases[i][0]), cases[i][1]);
}

TEST(a_feature_stays_unless_the_config_rules_it_out)
{
    static const char *const cases[][2] = {
        {PLAIN "'sliding_window': 4096", "alibi,dropout,softcap"},
        {PLAIN "'sliding_window': 4096, 'use_sliding_window': false", ALL},
        {PLAIN "'model_type': 'mistral', 'sliding_window': null, 'num_local_experts': 8", ALL},
        {PLAIN "'model_type': 'mistral'", "alibi,dropout,softcap"},
        {PLAIN "'model_type': 'gemma2'", "alibi,dropout"},
        {PLAIN "'attn_logit_softcapping': 50.0", "alibi,dropout,local"},
        {PLAIN "'attn_logit_softcapping': null, 'final_logit_softcapping': 30.0", ALL},
        {PLAIN "'attn_config': {'alibi': true}", "dropout,local,softcap"},
        {PLAIN "'position_embedding_type': 'alibi'", "dropout,local,softcap"},
        {PLAIN "'alibi': false, 'hidden_dropout': 0.1, 'label2id': {'window': 1}", ALL},
        {"'attention_dropout': 0", "dropout,local,softcap"},
        {"'n_positions': 1024, 'attn_pdrop': 0.1", "alibi,local,softcap"},
        {"'rope_theta': 1e4", "alibi,local,softcap"},
    };
    for (size_t i = 0; i < WF_COUNT(cases); i++)
        CHECK_TEXT(choice_for(s, wf_format(s, "'head_dim': 40, %s", cases[i][0])),
                   wf_format(s, "hdim64 / %s", cases[i][1]));
}

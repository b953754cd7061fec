-- summary: What a kernel computes, by its name. Template arguments and parameters count only for a wrapper such as
--   `cutlass::Kernel` and in a mangled name, since elsewhere they name unrelated types. The first match wins: cuDNN's
--   convolutions are named as implicit GEMMs.
create macro family_of(name) as [
    case
        when regexp_matches(telling, '(?i)^(ms|[nr])ccl|nccl\w*kernel|cross_device_reduce|nvshmem|oneccl|oneRankReduce')
            then 'communication'
        when regexp_matches(telling, '(?i)elementwise_kernel|multi_tensor_apply|^triton_poi') then 'elementwise'
        when regexp_matches(telling, '(?i)reshape_and_cache') then 'other'
        when regexp_matches(telling, '(?i)flash|fmha|attention|attn|sdpa|(prefill|decode)With\w*KV|dot_do_o|convert_dq')
            then 'attention'
        when regexp_matches(
            telling, '(?i)(batch|layer|group|instance|rms)_?norm|(\b|_)bn_|gammabeta|cuComputeGradInput|RowwiseMoments'
        ) then 'norm'
        when regexp_matches(telling, '(?i)n[ch]{2}wTon[hc]w[cw]|nhwcToNchw|transpose') then 'other'
        when regexp_matches(
            telling,
            '(?i)conv($|[^e])|fprop|[dw]grad|winograd|[sh]cudnn|\dcudnn|implicit_?gemm|^igemm_|im2col|col2im|fft2d_'
            || '|^DSE::|mult_and_sum_complex'
        ) then 'conv'
        when regexp_matches(telling, '(?i)gemm|gemv|^Cijk_|^dot_|nvjet|matmul|cublas|splitK|^triton_tem|(\b|_)b?mm(\b|_)')
            then 'gemm'
        when regexp_matches(telling, '(?i)reduc|softmax|^triton_(red|per)') then 'reduce'
        when regexp_matches(telling, '(?i)elementwise|pointwise|dropout|act_and_mul') then 'elementwise'
        -- XLA names a fusion after its emitter, and a lone op after itself.
        when regexp_matches(telling, '^loop_\w*fusion|^wrapped_(add|subtract|multiply|divide|convert|select|broadcast)')
            then 'elementwise'
        else 'other'
    end
    for telling in [regexp_replace(
        if(
            starts_with(name, '_Z')
            or regexp_full_match(short_name_of(name), '(?i)(device_|global)?kernel\d*|kentry|\w*wrapper\w*'),
            name, regexp_extract(name, '^(?:void )?((?:\w+::)*)', 1) || short_name_of(name)
        ), 'fbgemm|flashinfer', '', 'g'
    )]
][1]

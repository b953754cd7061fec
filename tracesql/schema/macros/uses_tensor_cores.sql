-- summary: Whether a kernel's name says that it runs on Tensor Cores, or on AMD's Matrix Cores. NULL for a matrix
--   kernel whose name does not tell, such as Triton's.
-- example: select uses_tensor_cores(name), sum(dur_ns) from kernels where family = 'gemm' group by 1
create macro uses_tensor_cores(name) as
case
    when regexp_matches(name, '(?i)ffma|simt|reshape_and_cache|dot_do_o|convert_dq|reduction::kernel::ReduceSplitK') then false
    when regexp_matches(
        name, '(?i)[hsicd](884|1688|8816|16816|16832|16864)|[hxwgiu]mma|tensorop_|(OpClass|Mma)TensorOp|nvjet|flash|fmha'
    ) then true
    when regexp_matches(name, '(?i)xdl|mfma|_gtcx|_MI\d+x\d+') then true
    when regexp_matches(name, '(?i)[sdhcz]gemm|gemv|gemmk1|gemmSN|splitKreduce|^Cijk_') then false
    when regexp_matches(name, '(?i)[sh]cudnn|winograd|implicit_convolve|grad\w*_engine|depthwise') then false
    when regexp_matches(name, 'fft2d_|DSE::|mult_and_sum_complex') then false
end

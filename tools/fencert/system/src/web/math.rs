//! The functions of C's `math.h` whose results are not exact.
//!
//! These round correctly, which glibc's nearly always do.

use crate::native;

macro_rules! rounded {
    ($ty:ty: $($name:ident($($param:ident),*) = $function:ident),*) => {$(
        #[native]
        fn $name($($param: $ty),*) -> $ty {
            pxfm::$function($($param),*)
        }
    )*};
}

rounded! { f32:
    fence_c_sinf(x) = f_sinf, fence_c_cosf(x) = f_cosf, fence_c_tanf(x) = f_tanf, fence_c_asinf(x) = f_asinf,
    fence_c_acosf(x) = f_acosf, fence_c_expf(x) = f_expf, fence_c_logf(x) = f_logf, fence_c_atan2f(y, x) = f_atan2f,
    fence_c_powf(x, y) = f_powf
}

rounded! { f64:
    fence_c_sin(x) = f_sin, fence_c_cos(x) = f_cos, fence_c_tan(x) = f_tan, fence_c_asin(x) = f_asin,
    fence_c_acos(x) = f_acos, fence_c_exp(x) = f_exp, fence_c_log(x) = f_log, fence_c_atan2(y, x) = f_atan2,
    fence_c_pow(x, y) = f_pow
}

//! All that the class library knows of the machine: C's variable argument lists, and where C looks for a result.

#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
#[cfg_attr(target_arch = "x86_64", path = "x86_64.rs")]
mod machine;

pub(crate) use machine::{VaList, use_with_any_result, variadic};

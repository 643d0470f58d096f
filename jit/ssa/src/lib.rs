//! The compiler's SSA form and its passes.
